/*
 * `large_host CPUS THREADS OUTPUT` fills slots as a busy host's programs would, and runs them
 * through one drain thread, the interleaver, the stitcher and the writer. It prints the events, the
 * syscalls among them, and the nanoseconds that the collector took: of CPU, and by the clock.
 */
#include <sys/eventfd.h>

#include "base/clock.h"
#include "live/capture/drain.h"
#include "live/stitch/stitcher.h"
#include "trace_file.h"
#include "workload.h"

#define RECORDS (1U << 23)
#define START_TS NS_PER_S
#define CALLS_PER_TURN 3
#define KERNEL_SLEEPING 1
/* The whole host makes an event every 50 ns on average, whatever its size. */
#define MEAN_STEP_NS 50ULL

struct host {
	uint32_t cpus, threads;
	struct stitcher *stitcher;
	uint64_t random;
};

static uint64_t random_below(struct host *host, uint64_t limit)
{
	host->random = host->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (host->random >> 33) % limit;
}

static void announce_threads(const struct host *host)
{
	for (uint32_t tid = 1; tid <= host->threads; tid++) {
		struct record_task task = { .head = { RECORD_TASK, TASK_IS_TRACED, TASK_FOUND, tid,
						      tid },
					    .visible_tid = tid,
					    .visible_pid = tid - (tid - 1) % 50 };

		snprintf(task.comm, sizeof(task.comm), "worker-%u", tid);
		CHECK(stitcher__record(host->stitcher, NO_CPU, &task.head, sizeof(task)) == 0);
	}
}

/* A thread makes a few reads, wakes another of its CPU's threads, and blocks. */
static void fill_slots(struct host *host, uint32_t cpu, union slot *slots, uint32_t count)
{
	uint32_t own_threads = host->threads / host->cpus, turn = 0, tid = 1 + cpu, next = tid;
	uint64_t ts = START_TS;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t step = i % (2 * CALLS_PER_TURN + 2);
		struct record head = { .tid = tid,
				       .ts = ts +=
				       1 + random_below(host, 2 * MEAN_STEP_NS * host->cpus) };

		if (step == 2 * CALLS_PER_TURN) {
			turn = (turn + 1 + (uint32_t)random_below(host, own_threads - 1)) %
			       own_threads;
			next = 1 + cpu + turn * host->cpus;
			slots[i].waking = (struct record_waking){ head, next, 120, KEY_NONE };
			slots[i].head.type = RECORD_WAKING;
		} else if (step > 2 * CALLS_PER_TURN) {
			slots[i].switched = (struct record_switch){ head, tid = next, NO_SYSCALL,
								    121,  121,	      KEY_NONE };
			slots[i].head.type = RECORD_SWITCH;
			slots[i].head.small = KERNEL_SLEEPING;
		} else {
			slots[i].words[2] = step % 2 ? 512 : 3ULL << 32 | SYS_read;
			slots[i].words[3] = 4096;
			slots[i].head = head;
			slots[i].head.type = step % 2 ? RECORD_RETURN : RECORD_ENTER;
		}
	}
}

static int stitch(void *context, uint32_t stream, const struct record *record, size_t size)
{
	const struct host *host = context;

	return stitcher__record(host->stitcher, stream % host->cpus, record, size);
}

static void collect(struct host *host, const struct drain_config *config, uint64_t end_ts)
{
	struct drain *drain;
	uint64_t complete = 0;

	CHECK(drain__start(config, &drain) == 0);
	while (complete < end_ts) {
		complete = interleaver__wait(config->interleaver);
		interleaver__take_deliveries(config->interleaver);
		for (int more = 1; more;) {
			uint64_t reached = MIN(complete, end_ts);

			more = interleaver__run(config->interleaver, &reached,
						RECORDS_PER_WATERMARK, stitch, host);
			CHECK(more >= 0 && stitcher__advance(host->stitcher, reached) == 0);
		}
	}
	drain__destroy(drain);
	CHECK(stitcher__finish(host->stitcher, end_ts) == 0);
}

int main(int argc, char **argv)
{
	static const struct syscall_selection syscalls = { .any = true };
	struct host host = { (uint32_t)number_arg(argc, argv, 1),
			     (uint32_t)number_arg(argc, argv, 2), NULL, 1 };
	struct stitcher_config stitching = { .cpu_count = host.cpus,
					     .sched = true,
					     .whole_node = true,
					     .syscalls = &syscalls,
					     .names = names__create() };
	struct cpu_state *states = calloc(host.cpus, sizeof(*states));
	struct ring *rings = calloc(host.cpus, sizeof(*rings));
	union slot *slots = calloc(RECORDS, sizeof(*slots));
	struct drain_config config = { .rings = rings,
				       .cpu_states = states,
				       .slots = slots,
				       .slot_count = RECORDS / host.cpus,
				       .cpu_count = host.cpus,
				       .thread_count = 1,
				       .interleaver =
					       interleaver__create(2 * host.cpus, BACKLOG_BYTES) };
	struct trace_header header = { 0 };
	uint64_t empty = 0, start, cpu_start;

	CHECK(argc == 4 && states && rings && slots && config.interleaver);
	for (uint32_t cpu = 0; cpu < host.cpus; cpu++) {
		fill_slots(&host, cpu, slots + (size_t)cpu * config.slot_count, config.slot_count);
		states[cpu].slot_head = config.slot_count;
		rings[cpu] = (struct ring){ eventfd(0, 0), KIB, &empty, &empty, (uint8_t *)&empty };
	}
	trace_header__describe_host(&header);
	stitching.sink = trace_file__open(creat(argv[3], 0600), &header, DEFAULT_COMPRESSION).sink;
	host.stitcher = stitcher__create(&stitching);
	announce_threads(&host);
	cpu_start = clock__now(CLOCK_PROCESS_CPUTIME_ID);
	start = clock__now(CLOCK_MONOTONIC);
	collect(&host, &config, START_TS + 2 * MEAN_STEP_NS * RECORDS);
	say("%u %llu %llu %llu\n", RECORDS,
	    (unsigned long long)stitcher__totals(host.stitcher)->syscalls,
	    (unsigned long long)(clock__now(CLOCK_PROCESS_CPUTIME_ID) - cpu_start),
	    (unsigned long long)(clock__now(CLOCK_MONOTONIC) - start));
	return 0;
}
