/*
 * `large_host CPUS THREADS FILES OUTPUT` fills slots as a busy host's programs would, and then runs
 * the collector on them, with one drain thread. It prints the events, the syscalls and the switches
 * among them, and the nanoseconds that the collector took: of CPU in all, of CPU on the thread that
 * stitches and on the one that ends the trace, and by the clock. Without a relay those are one.
 */
#include <inttypes.h>

#include "base/clock.h"
#include "busy_host.h"
#include "trace_file.h"
#include "workload.h"

#define RECORDS (1U << 23)

struct timed_sink {
	struct sink sink;
	uint64_t thread_ns;
};

static int note_time_at_end(void *context, const struct event *event)
{
	struct timed_sink *timed = context;

	if (event->kind == EVENT_END)
		timed->thread_ns = clock__now(CLOCK_THREAD_CPUTIME_ID);
	return sink__put(&timed->sink, event);
}

int main(int argc, char **argv)
{
	struct busy_host *host = busy_host__create((struct busy_host_shape){
		(uint32_t)number_arg(argc, argv, 1), (uint32_t)number_arg(argc, argv, 2), RECORDS,
		1, (uint32_t)number_arg(argc, argv, 3) });
	struct compression compression = DEFAULT_COMPRESSION;
	struct trace_header header = { 0 };
	struct timed_sink timed = { 0 };
	struct capture_totals totals;
	struct trace_file file;

	CHECK(argc == 5);
	compression.must_keep_up = true;
	trace_header__describe_host(&header);
	file = trace_file__open(creat(argv[4], 0600), &header, compression);
	timed.sink = file.sink;
	totals = busy_host__run(host, file.state, (struct sink){ note_time_at_end, &timed });
	say("%u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", RECORDS,
	    totals.syscalls, totals.switches,
	    clock__now(CLOCK_PROCESS_CPUTIME_ID) - host->start_cpu_ns, host->stitching_ns,
	    timed.thread_ns, clock__now(CLOCK_MONOTONIC) - host->start_ns);
	return 0;
}
