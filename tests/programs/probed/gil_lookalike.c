/* Waits on a condition that follows the same four words as the one in CPython's GIL. */
#include <pthread.h>
#include <time.h>

static char buffer[4096];

struct {
	unsigned long capacity;
	char *bytes;
	int is_open;
	unsigned long sent;
	pthread_cond_t filled;
	pthread_mutex_t lock;
} channel = { sizeof(buffer), buffer, 1, 7, .lock = PTHREAD_MUTEX_INITIALIZER };

int main(void)
{
	pthread_condattr_t attributes;
	struct timespec deadline;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&channel.filled, &attributes);
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_nsec += 200000000;
	deadline.tv_sec += deadline.tv_nsec / 1000000000;
	deadline.tv_nsec %= 1000000000;
	pthread_mutex_lock(&channel.lock);
	pthread_cond_timedwait(&channel.filled, &channel.lock, &deadline);
	return 0;
}
