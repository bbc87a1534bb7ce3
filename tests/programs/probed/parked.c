/* Parks threads below inlined calls, a frame of varying size and a signal handler. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))

static volatile int steps;

INLINED void park(void)
{
	while (steps >= 0)
		pause();
}

INLINED void count_and_park(int step)
{
	steps += step;
	park();
	steps++;
}

static CALLED void with_array(int size)
{
	volatile char array[size];

	array[0] = 1;
	count_and_park(array[0]);
}

INLINED void choose_size(void)
{
	with_array(100 + steps);
	steps++;
}

static void on_signal(int number)
{
	count_and_park(number);
}

static void *signalled(void *unused)
{
	raise(SIGUSR1);
	return unused;
}

static void *worker(void *unused)
{
	choose_size();
	return unused;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static CALLED void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		choose_size();
	steps++;
}

/* The argument is the main thread's depth. */
int main(int argc, char **argv)
{
	pthread_t thread;

	signal(SIGUSR1, on_signal);
	pthread_create(&thread, NULL, worker, NULL);
	pthread_create(&thread, NULL, signalled, NULL);
	puts("ready");
	fflush(stdout);
	descend(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 2);
	return 0;
}
