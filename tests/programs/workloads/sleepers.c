/*
 * `sleepers COUNT FILE`: that many children sleep, and the first has all of FILE mapped. At each
 * go, every child wakes once, takes more memory, writes a page to a file of its own, and sleeps
 * again.
 */
#include <sys/mman.h>

#include "workload.h"

#define PAGE 4096

static void map_whole(const char *path)
{
	int fd = open(path, O_RDONLY);

	CHECK(fd >= 0);
	CHECK(mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_SHARED | MAP_POPULATE, fd,
		   0) != MAP_FAILED);
}

static void work(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	char path[] = "sleeper-XXXXXX";
	int fd = mkstemp(path);

	CHECK(page != MAP_FAILED && fd >= 0 && write(fd, page, PAGE) == PAGE);
	close(fd);
}

/* Rounds use two pipes in turn, so that a quick child cannot take another's byte. */
static void live(int orders[2][2], int done)
{
	char byte = 0;

	close(orders[0][1]);
	close(orders[1][1]);
	for (int round = 0;; round++) {
		CHECK(write(done, &byte, 1) == 1);
		if (read(orders[round % 2][0], &byte, 1) != 1)
			_exit(0);
		work();
	}
}

int main(int argc, char **argv)
{
	long count = number_arg(argc, argv, 1);
	int orders[2][2], done[2];
	char byte = 0;

	CHECK(argc == 3 && pipe(orders[0]) == 0 && pipe(orders[1]) == 0 && pipe(done) == 0);
	for (long i = 0; i < count; i++) {
		pid_t child = fork();

		CHECK(child >= 0);
		if (!child && !i)
			map_whole(argv[2]);
		if (!child)
			live(orders, done[1]);
	}
	for (int round = 0;; round++) {
		for (long i = 0; i < count; i++)
			CHECK(read(done[0], &byte, 1) == 1);
		say("ready\n");
		if (read(STDIN_FILENO, &byte, 1) != 1)
			return 0;
		for (long i = 0; i < count; i++)
			CHECK(write(orders[round % 2][1], &byte, 1) == 1);
	}
}
