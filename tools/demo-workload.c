/* A small pipeline to look at: workers share a lock and feed a child that writes to the disk. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 3
#define BATCHES 5
#define BATCH_BYTES 49152

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static int to_archiver;

/* On the monotonic clock, which is read without a syscall. */
static void compute(long milliseconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do
		clock_gettime(CLOCK_MONOTONIC, &now);
	while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec <
	       milliseconds * 1000000);
}

static void *work(void *name)
{
	static const char batch[BATCH_BYTES];

	prctl(PR_SET_NAME, name);
	for (int i = 0; i < BATCHES; i++) {
		compute(3);
		pthread_mutex_lock(&ledger);
		compute(5);
		pthread_mutex_unlock(&ledger);
		if (write(to_archiver, batch, sizeof(batch)) < 0)
			err(1, "write to the pipe");
		usleep(4000);
	}
	return NULL;
}

static int archive(void)
{
	static char batch[BATCH_BYTES];
	char path[] = "/var/tmp/weft-demo-XXXXXX";
	int file = mkstemp(path);
	ssize_t size;

	if (file < 0)
		err(1, "%s", path);
	unlink(path);
	prctl(PR_SET_NAME, "archiver");
	while ((size = read(STDIN_FILENO, batch, sizeof(batch))) > 0)
		if (write(file, batch, (size_t)size) < 0 || fsync(file))
			err(1, "%s", path);
	return 0;
}

int main(int argc, char **argv)
{
	static char names[WORKERS][16];
	pthread_t workers[WORKERS];
	int ends[2], status;

	(void)argv;
	if (argc > 1)
		return archive();
	if (pipe2(ends, O_CLOEXEC))
		err(1, "pipe");
	if (fork() == 0) {
		dup2(ends[0], STDIN_FILENO);
		execl("/proc/self/exe", "archiver", "--from-pipe", (char *)NULL);
		err(1, "exec");
	}
	to_archiver = ends[1];
	for (int i = 0; i < WORKERS; i++) {
		snprintf(names[i], sizeof(names[i]), "worker-%d", i + 1);
		pthread_create(&workers[i], NULL, work, names[i]);
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	close(to_archiver);
	return wait(&status) < 0 || status != 0;
}
