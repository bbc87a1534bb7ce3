/*
 * Waits on a condition that follows the same four words as the one in CPython's GIL. With an
 * argument, the second of those points to what a thread state has: the id of the thread "keeper".
 */
#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define THREAD_ID_OFFSET 152

static pthread_t buffer[512];

struct {
	unsigned long capacity;
	void *bytes;
	int is_open;
	unsigned long sent;
	pthread_cond_t filled;
	pthread_mutex_t lock;
} channel = { sizeof(buffer), buffer, 1, 7, .lock = PTHREAD_MUTEX_INITIALIZER };

static void *keep(void *unused)
{
	prctl(PR_SET_NAME, "keeper");
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_condattr_t attributes;
	struct timespec deadline;

	if (argc > 1 && argv[1][0])
		pthread_create(&buffer[THREAD_ID_OFFSET / sizeof(pthread_t)], NULL, keep, NULL);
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
