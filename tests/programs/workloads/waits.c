/* `waits FILE`: each thread blocks for a while in the way that it is named after. */
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "workload.h"

#define WAIT_US 150000
#define FILE_BYTES (4 << 20)

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static int empty[2], full[2];
static const char *path;
static char bytes[FILE_BYTES];

/* A virtual disk may answer before the thread has blocked, so the read is tried until it does. */
static void use_disk(void)
{
	int file = open(path, O_RDWR);
	long blocks = 0;

	CHECK(write(file, bytes, FILE_BYTES) == FILE_BYTES && fsync(file) == 0);
	for (int i = 0; i < 1000 && blocks < 5; i++) {
		char *mapped = mmap(NULL, FILE_BYTES, PROT_READ, MAP_SHARED, file, 0);

		posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
		blocks -= times_blocked();
		CHECK(*(volatile char *)mapped == 0);
		blocks += times_blocked();
		munmap(mapped, FILE_BYTES);
	}
}

static void *block(void *name)
{
	char byte;

	prctl(PR_SET_NAME, name);
	if (strcmp(name, "input") == 0)
		CHECK(read(empty[0], &byte, 1) == 1);
	else if (strcmp(name, "output") == 0)
		CHECK(write(full[1], bytes, 1 << 17) > 0);
	else if (strcmp(name, "lock") == 0)
		pthread_mutex_lock(&held);
	else if (strcmp(name, "lock-file") == 0)
		flock(open(path, O_RDONLY), LOCK_EX);
	else if (strcmp(name, "child") == 0)
		wait(NULL);
	else if (strcmp(name, "sleep") == 0)
		usleep(WAIT_US);
	else if (strcmp(name, "sleep-poll") == 0)
		poll(NULL, 0, WAIT_US / 1000);
	else
		use_disk();
	return NULL;
}

int main(int argc, char **argv)
{
	char *names[] = { "disk",      "input", "output", "lock",
			  "lock-file", "child", "sleep",  "sleep-poll" };
	pthread_t threads[8];
	pid_t stopped;
	int locked;

	CHECK(argc == 2 && pipe(empty) == 0 && pipe(full) == 0);
	path = argv[1];
	locked = open(path, O_CREAT | O_RDWR, 0600);
	flock(locked, LOCK_EX);
	pthread_mutex_lock(&held);
	stopped = fork();
	if (!stopped) {
		prctl(PR_SET_NAME, "other");
		_exit(raise(SIGSTOP));
	}
	CHECK(waitpid(stopped, NULL, WUNTRACED) == stopped);
	for (int i = 0; i < 8; i++)
		threads[i] = start_thread(block, names[i]);
	usleep(2 * WAIT_US);
	CHECK(write(empty[1], "", 1) == 1 && read(full[0], bytes + 1, 1 << 16) > 0);
	pthread_mutex_unlock(&held);
	flock(locked, LOCK_UN);
	kill(stopped, SIGCONT);
	for (int i = 0; i < 8; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
