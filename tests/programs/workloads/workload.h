/* What the workloads share. They report on standard output, one fact a line. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                          \
	do {                                      \
		if (!(condition))                 \
			err(1, "%s", #condition); \
	} while (0)

#define say(...) dprintf(STDOUT_FILENO, __VA_ARGS__)

static inline long number_arg(int argc, char **argv, int index)
{
	if (index >= argc)
		errx(2, "argument %d is missing", index);
	return strtol(argv[index], NULL, 10);
}

/* No library makes this call on its own, so its count is exact. */
static inline void call_getppid(long count)
{
	while (count-- > 0)
		syscall(SYS_getppid);
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, run, argument) == 0);
	return thread;
}

static inline long clock_us(clockid_t clock)
{
	struct timespec now;

	CHECK(clock_gettime(clock, &now) == 0);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline long times_blocked(void)
{
	struct rusage usage;

	CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
	return usage.ru_nvcsw;
}

/* Uses this much of a CPU, however long that takes. It is inlined, so a stack shows its caller. */
static inline __attribute__((always_inline)) void compute_us(long us)
{
	long end = clock_us(CLOCK_THREAD_CPUTIME_ID) + us;

	while (clock_us(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 10000; i++)
			continue;
}

/* Lets a test attach first: says that it is ready, and waits for a byte or the end of input. */
static inline void wait_for_go(void)
{
	char byte;

	say("ready\n");
	CHECK(read(STDIN_FILENO, &byte, 1) >= 0);
}
