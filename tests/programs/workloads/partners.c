/*
 * "waiter" waits 300 ms to read and 200 ms to write, sleeps 150 ms and computes 100 ms.
 * It prints what each took by its own clocks.
 */
#include <time.h>

#include "weft.h"
#include "workload.h"

static int to_waiter[2], from_waiter[2];
static char bytes[1 << 16];

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void report_since(const char *part, long long start)
{
	say("%s %lld\n", part, now(CLOCK_MONOTONIC) - start);
}

static void *wait_in_turn(void *unused)
{
	long long start = now(CLOCK_MONOTONIC);

	prctl(PR_SET_NAME, "waiter");
	weft_span_begin("exchange");
	CHECK(read(to_waiter[0], bytes, 1) == 1);
	report_since("input", start);
	start = now(CLOCK_MONOTONIC);
	CHECK(write(from_waiter[1], bytes, sizeof(bytes)) > 0 &&
	      write(from_waiter[1], bytes, 1) == 1);
	report_since("output", start);
	weft_span_end("exchange");
	weft_begin("alone", 0);
	start = now(CLOCK_MONOTONIC);
	usleep(150000);
	report_since("sleep", start);
	while (now(CLOCK_THREAD_CPUTIME_ID) < 100000000)
		continue;
	weft_end("alone", 0);
	return unused;
}

int main(void)
{
	static char received[1 << 16];
	pthread_t waiter;

	CHECK(pipe(to_waiter) == 0 && pipe(from_waiter) == 0);
	CHECK(fcntl(from_waiter[1], F_SETPIPE_SZ, sizeof(bytes)) == sizeof(bytes));
	prctl(PR_SET_NAME, "partner");
	waiter = start_thread(wait_in_turn, NULL);
	usleep(300000);
	CHECK(write(to_waiter[1], "", 1) == 1);
	usleep(200000);
	CHECK(read(from_waiter[0], received, sizeof(received)) > 0);
	pthread_join(waiter, NULL);
	return 0;
}
