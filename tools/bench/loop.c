/*
 * For each line that it reads, `loop MODE COUNT [STRETCHES]` does COUNT of what MODE says in each
 * stretch, and then prints the nanoseconds of each on one line. do_pass() has the modes.
 */
#include "base/clock.h"
#include "workload.h"

#define PROBED static __attribute__((noinline, used))

#define MOST_STRETCHES 64

static volatile long sink;
static volatile size_t copied_size = 16; /* unknown to the compiler, so that memcpy is called */
unsigned char original[64], copy[64];
static int there[2], back[2], zeroes;
static long (*probed)(long);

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

/* It keeps `number` across the call, so it starts by saving a register. */
PROBED long copier(long number)
{
	memcpy(copy, original, copied_size);
	return sink = number;
}

/* With nothing to save, its first instruction that the kernel emulates is the call. */
PROBED long bare_copier(long number)
{
	original[0] = (unsigned char)number;
	memcpy(copy, original, copied_size);
	return sink = copy[0];
}

static void call_probed(long count)
{
	while (count--)
		probed(count);
}

static void start_partner(long rounds)
{
	char ball;

	CHECK(pipe(there) == 0 && pipe(back) == 0);
	if (fork() != 0)
		return;
	close(there[1]);
	while (rounds--)
		CHECK(read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1);
	/* Its exit is no part of the last stretch. */
	_exit(read(there[0], &ball, 1) != 0);
}

static void end_partner(void)
{
	for (int end = 0; end < 2; end++)
		CHECK(close(there[end]) == 0 && close(back[end]) == 0);
	wait(NULL);
}

static void play_ping_pong(long rounds)
{
	char ball = 0;

	while (rounds--)
		CHECK(write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1);
}

static void read_bytes(long count)
{
	char byte;

	while (count--)
		CHECK(read(zeroes, &byte, 1) == 1);
}

/* They sleep until the input ends. */
static void start_sleepers(long count)
{
	char byte;

	while (count--) {
		pid_t child = fork();

		CHECK(child >= 0);
		if (child == 0)
			_exit(read(STDIN_FILENO, &byte, 1) != 0);
	}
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

static void time_stretches(void (*work)(long), long count, long stretches)
{
	unsigned long long ns[MOST_STRETCHES];

	for (long i = 0; i < stretches; i++) {
		uint64_t start = clock__now(CLOCK_MONOTONIC);

		work(count);
		ns[i] = clock__now(CLOCK_MONOTONIC) - start;
	}
	for (long i = 0; i < stretches; i++)
		printf("%llu ", ns[i]);
}

static long (*function_named(const char *name))(long)
{
	if (strcmp(name, "leaf") == 0)
		return leaf;
	if (strcmp(name, "caller") == 0)
		return caller;
	if (strcmp(name, "library_user") == 0)
		return library_user;
	if (strcmp(name, "copier") == 0)
		return copier;
	if (strcmp(name, "bare_copier") == 0)
		return bare_copier;
	errx(2, "there is no mode %s", name);
}

static void do_pass(const char *mode, long count, long stretches)
{
	if (strcmp(mode, "getppid") == 0) {
		time_stretches(call_getppid, count, stretches);
	} else if (strcmp(mode, "read") == 0) {
		CHECK((zeroes = open("/dev/zero", O_RDONLY)) >= 0);
		time_stretches(read_bytes, count, stretches);
		close(zeroes);
	} else if (strcmp(mode, "files") == 0) {
		time_stretches(use_files, count, stretches);
	} else if (strcmp(mode, "sleepers") == 0) {
		time_stretches(start_sleepers, count, stretches);
	} else if (strcmp(mode, "ping-pong") == 0) {
		start_partner(count * stretches);
		time_stretches(play_ping_pong, count, stretches);
		end_partner();
	} else {
		probed = function_named(mode);
		time_stretches(call_probed, count, stretches);
	}
}

int main(int argc, char **argv)
{
	long count = number_arg(argc, argv, 2);
	long stretches = argc > 3 ? number_arg(argc, argv, 3) : 1;
	char line;

	if (stretches > MOST_STRETCHES)
		errx(2, "at most %d stretches", MOST_STRETCHES);
	while (read(STDIN_FILENO, &line, 1) == 1) {
		do_pass(argv[1], count, stretches);
		putchar('\n');
		fflush(stdout);
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}
