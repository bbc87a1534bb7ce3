/*
 * dozers DEPTH NAPS: after a line of input, one thread naps that deep in frames of 1 KiB, and then
 * wakes another. It prints "ready" before and after.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static int letters[2];
static volatile long sink;

KEEP static void nap(long count)
{
	while (count--)
		usleep(3000);
	sink++;
}

KEEP static void descend(long depth, long naps)
{
	volatile char room[1024];

	room[0] = 0;
	if (depth)
		descend(depth - 1, naps);
	else
		nap(naps);
	sink += room[0];
}

KEEP static void post_letter(void)
{
	sink += write(letters[1], "", 1);
}

KEEP static void *await_letter(void *unused)
{
	char letter;

	sink += read(letters[0], &letter, 1);
	return unused;
}

static void wait_for_line(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	pthread_t reader;

	if (argc != 3 || pipe(letters) || pthread_create(&reader, NULL, await_letter, NULL))
		return 2;
	wait_for_line();
	descend(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10));
	post_letter();
	pthread_join(reader, NULL);
	wait_for_line();
	return 0;
}
