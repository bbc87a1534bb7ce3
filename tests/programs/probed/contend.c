/* contend CALLS TURNS CHILDREN: four processes on one CPU, each with its own numbers and names. */
#include <sched.h>

#include "../../../include/weft.h"
#include "../workloads/workload.h"

#define WORKERS 4

__attribute__((noinline, used)) long turn(long worker, long number, const char *name)
{
	__asm__ volatile("" : : "r"(name));
	return worker * 1000000 + number;
}

static void run_children(const char *program, long count)
{
	for (long i = 0; i < count; i++) {
		if (fork() == 0)
			_exit(execlp(program, "child", NULL));
		wait(NULL);
	}
}

static void work(long worker, int argc, char **argv)
{
	long (*volatile take_turn)(long, long, const char *) = turn;
	char name[32];

	snprintf(name, sizeof(name), "worker%ld", worker);
	prctl(PR_SET_NAME, name);
	for (long i = number_arg(argc, argv, 1); i > 0; i--) {
		call_getppid(1);
		if (i % 10 == 0)
			CHECK(chdir(name) < 0);
	}
	for (long i = number_arg(argc, argv, 2); i > 0; i--) {
		weft_begin(name, 0);
		take_turn(worker, i, name);
		weft_end(name, 0);
	}
	run_children(argv[0], number_arg(argc, argv, 3));
}

int main(int argc, char **argv)
{
	cpu_set_t first;

	if (argc == 1)
		return 0;
	CPU_ZERO(&first);
	CPU_SET(0, &first);
	CHECK(sched_setaffinity(0, sizeof(first), &first) == 0);
	for (long worker = 0; worker < WORKERS; worker++) {
		if (fork() == 0) {
			work(worker, argc, argv);
			return 0;
		}
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}
