/* `ping_pong ROUNDS PAIRS`: each pair of processes shares a CPU. Prints "PID SWITCHES" for each. */
#include <sched.h>
#include <sys/resource.h>

#include "workload.h"

static void pin_to_nth_cpu(long n)
{
	cpu_set_t allowed, one;
	int cpu = -1;

	CHECK(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
	for (n %= CPU_COUNT(&allowed); n >= 0; n -= CPU_ISSET(cpu, &allowed) ? 1 : 0)
		cpu++;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	CHECK(sched_setaffinity(0, sizeof(one), &one) == 0);
}

static void play(long rounds)
{
	int there[2], back[2];
	struct rusage usage;
	char ball = 0;
	pid_t partner;

	CHECK(pipe(there) == 0 && pipe(back) == 0);
	partner = fork();
	while (rounds--) {
		if (partner)
			CHECK(write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1);
		else
			CHECK(read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1);
	}
	wait(NULL);
	getrusage(RUSAGE_SELF, &usage);
	say("%d %ld\n", getpid(), usage.ru_nvcsw + usage.ru_nivcsw);
	_exit(0);
}

int main(int argc, char **argv)
{
	for (long pair = 0; pair < number_arg(argc, argv, 2); pair++) {
		if (fork() == 0) {
			pin_to_nth_cpu(pair);
			play(number_arg(argc, argv, 1));
		}
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}
