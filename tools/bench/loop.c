/* `loop MODE COUNT` runs for each line, and prints the nanoseconds. run() has the modes. */
#include "base/clock.h"
#include "workload.h"

#define PROBED static __attribute__((noinline, used))

static volatile long sink;

PROBED long leaf(long number)
{
	return sink = number * 2;
}

PROBED long caller(long number)
{
	return sink = leaf(number) + 1;
}

PROBED long library_user(long number)
{
	return sink = getpagesize() + number;
}

static void play_ping_pong(long rounds)
{
	int there[2], back[2];
	char ball = 0;

	CHECK(pipe(there) == 0 && pipe(back) == 0);
	if (fork() == 0) {
		while (rounds--)
			CHECK(read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1);
		_exit(0);
	}
	while (rounds--)
		CHECK(write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1);
	wait(NULL);
}

static void read_bytes(long count)
{
	int fd = open("/dev/zero", O_RDONLY);
	char byte;

	while (count--)
		CHECK(read(fd, &byte, 1) == 1);
	close(fd);
}

/* In the current folder. Each is removed at once, so that a million need no room. */
static void use_files(long count)
{
	char name[32];

	while (count--) {
		int fd;

		snprintf(name, sizeof(name), "file-%ld", count);
		fd = open(name, O_WRONLY | O_CREAT, 0600);
		CHECK(fd >= 0 && write(fd, "", 1) == 1 && close(fd) == 0 && unlink(name) == 0);
	}
}

static void run(const char *mode, long count)
{
	long (*function)(long) = library_user;

	if (strcmp(mode, "leaf") == 0)
		function = leaf;
	else if (strcmp(mode, "caller") == 0)
		function = caller;
	if (strcmp(mode, "getppid") == 0)
		call_getppid(count);
	else if (strcmp(mode, "read") == 0)
		read_bytes(count);
	else if (strcmp(mode, "files") == 0)
		use_files(count);
	else if (strcmp(mode, "ping-pong") == 0)
		play_ping_pong(count);
	else
		while (count--)
			function(count);
}

int main(int argc, char **argv)
{
	long count = number_arg(argc, argv, 2);
	char line;

	while (read(STDIN_FILENO, &line, 1) == 1) {
		uint64_t start = clock__now(CLOCK_MONOTONIC);

		run(argv[1], count);
		say("%llu\n", (unsigned long long)(clock__now(CLOCK_MONOTONIC) - start));
	}
	return 0;
}
