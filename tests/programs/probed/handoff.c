/*
 * `handoff ROUNDS PARSE_US`. Each round the main thread asks a worker, which parses, sorts and
 * answers through a pipe. Both jobs use one helper, and time that no load can stretch.
 */
#include "../workloads/workload.h"

#define KEPT __attribute__((noinline, used))

static int questions[2], answers[2];
static long parse_us;
static volatile long done;

KEPT void churn(long us)
{
	compute_us(us);
}

KEPT void parse(void)
{
	churn(parse_us);
	done++;
}

KEPT void sort(void)
{
	churn(40000);
	done++;
}

KEPT void send_answer(void)
{
	CHECK(write(answers[1], "", 1) == 1); /* the waker's line */
}

KEPT void await_answer(void)
{
	char byte;

	CHECK(write(questions[1], "", 1) == 1);
	CHECK(read(answers[0], &byte, 1) == 1);
}

static void *serve(void *unused)
{
	char byte;

	prctl(PR_SET_NAME, "worker");
	while (read(questions[0], &byte, 1) == 1) {
		parse();
		sort();
		send_answer();
	}
	return unused;
}

int main(int argc, char **argv)
{
	parse_us = number_arg(argc, argv, 2);
	CHECK(pipe(questions) == 0 && pipe(answers) == 0);
	start_thread(serve, NULL);
	for (long round = number_arg(argc, argv, 1); round > 0; round--)
		await_answer();
	return 0;
}
