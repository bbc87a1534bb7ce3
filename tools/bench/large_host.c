/*
 * `large_host CPUS THREADS OUTPUT` fills slots as a busy host's programs would, and then runs the
 * collector on them, with one drain thread. It prints the events, the syscalls and the switches
 * among them, and the nanoseconds that the collector took: of CPU in all, of CPU on the thread that
 * stitches, and by the clock.
 */
#include <sys/eventfd.h>

#include "base/clock.h"
#include "live/capture/collector.h"
#include "trace_file.h"
#include "workload.h"

#define RECORDS (1U << 23)
#define START_TS NS_PER_S
#define CALLS_PER_TURN 3
#define KERNEL_SLEEPING 1
/* The whole host makes an event every 50 ns on average, whatever its size. */
#define MEAN_STEP_NS 50ULL

struct host {
	struct surveyor surveyor;
	uint32_t cpus, threads;
	uint64_t random;
	uint64_t start_ns, start_cpu_ns, serial_ns;
};

static uint64_t random_below(struct host *host, uint64_t limit)
{
	host->random = host->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (host->random >> 33) % limit;
}

/* The threads are known before the clocks start. */
static int announce_threads(struct surveyor *surveyor, struct interleaver *interleaver,
			    struct stitcher *stitcher)
{
	struct host *host = (struct host *)surveyor;

	(void)interleaver;
	for (uint32_t tid = 1; tid <= host->threads; tid++) {
		struct record_task task = { .head = { RECORD_TASK, TASK_IS_TRACED, TASK_FOUND, tid,
						      tid },
					    .visible_tid = tid,
					    .visible_pid = tid - (tid - 1) % 50 };

		snprintf(task.comm, sizeof(task.comm), "worker-%u", tid);
		CHECK(stitcher__record(stitcher, NO_CPU, &task.head, sizeof(task)) == 0);
	}
	host->start_cpu_ns = clock__now(CLOCK_PROCESS_CPUTIME_ID);
	host->start_ns = clock__now(CLOCK_MONOTONIC);
	return 0;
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

static int do_nothing(struct surveyor *surveyor)
{
	(void)surveyor;
	return 0;
}

static int give_end(struct surveyor *surveyor, uint64_t *end_ts)
{
	(void)surveyor;
	*end_ts = START_TS + 2 * MEAN_STEP_NS * RECORDS;
	return 0;
}

/* The thread that stitches calls it. */
static int note_serial_time(struct surveyor *surveyor, uint64_t end_ts)
{
	(void)end_ts;
	((struct host *)surveyor)->serial_ns = clock__now(CLOCK_THREAD_CPUTIME_ID);
	return 0;
}

static struct drain_config fill_host(struct host *host)
{
	static uint64_t empty;
	struct cpu_state *states = calloc(host->cpus, sizeof(*states));
	struct ring *rings = calloc(host->cpus, sizeof(*rings));
	union slot *slots = calloc(RECORDS, sizeof(*slots));
	uint32_t count = RECORDS / host->cpus;

	CHECK(states && rings && slots);
	for (uint32_t cpu = 0; cpu < host->cpus; cpu++) {
		fill_slots(host, cpu, slots + (size_t)cpu * count, count);
		states[cpu].slot_head = count;
		rings[cpu] = (struct ring){ eventfd(0, 0), KIB, &empty, &empty, (uint8_t *)&empty };
	}
	return (struct drain_config){ .rings = rings,
				      .cpu_states = states,
				      .slots = slots,
				      .slot_count = count,
				      .cpu_count = host->cpus,
				      .thread_count = 1 };
}

int main(int argc, char **argv)
{
	static const struct syscall_selection syscalls = { .any = true };
	struct host host = { .surveyor = { .begin = announce_threads,
					   .catch_up = do_nothing,
					   .run_due = do_nothing,
					   .run_last = give_end,
					   .end = note_serial_time },
			     .cpus = (uint32_t)number_arg(argc, argv, 1),
			     .threads = (uint32_t)number_arg(argc, argv, 2),
			     .random = 1 };
	struct collector_config config = { .drain = fill_host(&host),
					   .stitching = { .cpu_count = host.cpus,
							  .sched = true,
							  .whole_node = true,
							  .syscalls = &syscalls,
							  .names = names__create() },
					   .surveyor = &host.surveyor,
					   .failure_fd = -1 };
	struct compression compression = DEFAULT_COMPRESSION;
	struct trace_header header = { 0 };
	struct collector *collector;
	struct capture_totals totals;
	struct trace_file file;

	CHECK(argc == 4);
	compression.must_keep_up = true;
	trace_header__describe_host(&header);
	file = trace_file__open(creat(argv[3], 0600), &header, compression);
	config.sink = file.sink;
	config.state = file.state;
	CHECK(collector__start(&config, &collector) == 0 && collector__stop(collector) == 0);
	totals = collector__totals(collector);
	say("%u %llu %llu %llu %llu %llu\n", RECORDS, (unsigned long long)totals.syscalls,
	    (unsigned long long)totals.switches,
	    (unsigned long long)(clock__now(CLOCK_PROCESS_CPUTIME_ID) - host.start_cpu_ns),
	    (unsigned long long)host.serial_ns,
	    (unsigned long long)(clock__now(CLOCK_MONOTONIC) - host.start_ns));
	return 0;
}
