/* Functions to probe. The first argument picks what it does. */
#include <dlfcn.h>
#include <setjmp.h>

#include "../workloads/workload.h"

#define PROBED __attribute__((noinline, used))

static volatile long sink;
static jmp_buf escape;

PROBED long work(long number, const char *label, int negative)
{
	call_getppid(1);
	sink = label[0] + negative;
	return number * 2;
}

PROBED long descend(long depth)
{
	sink = depth > 1 ? descend(depth - 1) : 0;
	return sink + 1;
}

/* At -O2 these two end in jumps, to the same file and to another. */
PROBED long relay(long number)
{
	return work(number + 1, "relayed", 0);
}

PROBED int nap(useconds_t microseconds)
{
	return usleep(microseconds);
}

PROBED long pick(long choice)
{
	switch (choice) {
	case 0:
		return sink + 3;
	case 1:
		return sink * 7;
	case 2:
		return sink - 11;
	case 3:
		return sink ^ 5;
	case 4:
		return sink << 2;
	default:
		return 0;
	}
}

PROBED void never_called(void)
{
	sink = 1;
}

PROBED void jump_out(int jumps)
{
	if (jumps)
		longjmp(escape, 1);
	sink++;
}

static void run_family(void)
{
	pid_t child = fork();

	for (long i = 0; i < 300; i++)
		sink = work(i, "label", -5);
	if (!child)
		_exit(0);
	wait(NULL);
}

static void run_plugin(const char *path)
{
#ifndef STATIC
	long (*plugin_work)(long, const char *, int) =
		(long (*)(long, const char *, int))dlsym(dlopen(path, RTLD_NOW), "work");

	for (long i = 0; i < 7; i++)
		plugin_work(i, "plugin", 0);
#endif
	(void)path;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "wait") == 0)
		wait_for_go();
	if (strcmp(mode, "descend") == 0)
		descend(number_arg(argc, argv, 2));
	else if (strcmp(mode, "plugin") == 0)
		run_plugin(argv[2]);
	else if (strcmp(mode, "tails") == 0)
		sink = relay(20) + nap(20000) + pick(argc) + (long)strlen(argv[0]);
	else if (strcmp(mode, "naps") == 0)
		for (int i = 2; i < argc; i++)
			sink = nap((useconds_t)number_arg(argc, argv, i));
	else if (strcmp(mode, "hot") == 0)
		for (long i = 0; i < 50000; i++)
			sink = pick(i);
	else if (strcmp(mode, "longjmp") == 0)
		for (volatile int i = 0; i < 10; i++)
			setjmp(escape) ? (void)0 : jump_out(i % 2 == 0);
	else
		run_family();
	say("finished\n");
	return 0;
}
