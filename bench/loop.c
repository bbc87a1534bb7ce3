/*
 * `loop getppid|ping-pong|leaf|caller COUNT` waits for a line, and prints the nanoseconds it took.
 */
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

int main(int argc, char **argv)
{
	long count = number_arg(argc, argv, 2);
	long (*function)(long) = strcmp(argv[1], "leaf") == 0 ? leaf : caller;
	uint64_t start;

	wait_for_go();
	start = clock__now(CLOCK_MONOTONIC);
	if (strcmp(argv[1], "getppid") == 0)
		call_getppid(count);
	else if (strcmp(argv[1], "ping-pong") == 0)
		play_ping_pong(count);
	else
		while (count--)
			function(count);
	say("%llu\n", (unsigned long long)(clock__now(CLOCK_MONOTONIC) - start));
	/* The tracer is stopped by the benchmark, not by this exit. */
	pause();
	return 0;
}
