#include "busy_host.h"

#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"

#define START_TS NS_PER_S
#define KERNEL_SLEEPING 1
#define READ_BYTES 4096
/* The whole host makes an event every 50 ns on average, whatever its size. */
#define MEAN_STEP_NS 50ULL

static uint64_t random_below(struct busy_host *host, uint64_t limit)
{
	host->random = host->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (host->random >> 33) % limit;
}

static uint64_t file_key(const struct busy_host *host, uint32_t tid)
{
	return host->shape.files ? KEY_IS_HASHED | 2ULL * (tid % host->shape.files) : KEY_NONE;
}

static void describe_file(struct busy_host *host, struct stitcher *stitcher, uint32_t tid)
{
	struct record_resource file = {
		.head = { RECORD_RESOURCE, PATH_IS_WHOLE | TRAIT_AWAITS, FORM_FILE, tid,
			  host->shape.threads },
		.key = file_key(host, tid),
		.inode = tid,
		.mode = S_IFREG,
	};

	file.text_size = 1 + (uint32_t)sprintf(file.text, "part-%u.dat%cdata", tid, '\0');
	if (stitcher__record(stitcher, NO_CPU, &file.head, RESOURCE_HEAD_SIZE + file.text_size))
		abort();
}

/* The threads and their files are known before the clocks start. */
static int announce_threads(struct surveyor *surveyor, struct interleaver *interleaver,
			    struct stitcher *stitcher)
{
	struct busy_host *host = (struct busy_host *)surveyor;

	(void)interleaver;
	for (uint32_t tid = 1; tid <= host->shape.threads; tid++) {
		struct record_task task = { .head = { RECORD_TASK, TASK_IS_TRACED, TASK_FOUND, tid,
						      tid },
					    .visible_tid = tid,
					    .visible_pid = tid - (tid - 1) % 50 };

		snprintf(task.comm, sizeof(task.comm), "worker-%u", tid);
		if (stitcher__record(stitcher, NO_CPU, &task.head, sizeof(task)))
			abort();
	}
	for (uint32_t tid = 1; tid <= host->shape.files; tid++)
		describe_file(host, stitcher, tid);
	host->start_cpu_ns = clock__now(CLOCK_PROCESS_CPUTIME_ID);
	host->start_ns = clock__now(CLOCK_MONOTONIC);
	return 0;
}

static void fill_read(union slot *slot, struct record head, uint64_t file)
{
	head.type = RECORD_ENTER;
	head.flags = CALL_IS_BRIEF;
	head.small = SYS_read;
	memcpy(slot, &(struct record_brief_enter){ head, 3, READ_BYTES, file }, sizeof(*slot));
}

/* A thread makes a few reads, wakes another of its CPU's threads, and blocks. */
static void fill_slots(struct busy_host *host, uint32_t cpu, union slot *slots, uint32_t count)
{
	uint32_t own_threads = host->shape.threads / host->shape.cpus, turn = 0, tid = 1 + cpu,
		 next = tid;
	uint64_t ts = START_TS;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t step = i % RECORDS_PER_TURN;
		uint64_t file = file_key(host, tid);
		struct record head = {
			.tid = tid,
			.ts = ts += 1 + random_below(host, 2 * MEAN_STEP_NS * host->shape.cpus)
		};

		if (step == 2 * CALLS_PER_TURN) {
			turn = (turn + 1 + (uint32_t)random_below(host, own_threads - 1)) %
			       own_threads;
			next = 1 + cpu + turn * host->shape.cpus;
			slots[i].waking = (struct record_waking){ head, next, 120, KEY_NONE };
			slots[i].head.type = RECORD_WAKING;
		} else if (step > 2 * CALLS_PER_TURN) {
			slots[i].switched = (struct record_switch){
				head, tid = next, file ? SYS_read : NO_SYSCALL, 121, 121, file
			};
			slots[i].head.type = RECORD_SWITCH;
			slots[i].head.small = KERNEL_SLEEPING;
		} else if (step % 2) {
			slots[i].words[2] = 512;
			slots[i].head = head;
			slots[i].head.type = RECORD_RETURN;
		} else {
			fill_read(&slots[i], head, file);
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
	*end_ts = START_TS + 2 * MEAN_STEP_NS * ((struct busy_host *)surveyor)->shape.records;
	return 0;
}

/* The thread that stitches calls it. */
static int note_stitching_time(struct surveyor *surveyor, uint64_t end_ts)
{
	(void)end_ts;
	((struct busy_host *)surveyor)->stitching_ns = clock__now(CLOCK_THREAD_CPUTIME_ID);
	return 0;
}

static struct drain_config fill_host(struct busy_host *host)
{
	struct busy_host_shape shape = host->shape;
	struct cpu_state *states = calloc(shape.cpus, sizeof(*states));
	struct ring *rings = calloc(shape.cpus, sizeof(*rings));
	union slot *slots = calloc(shape.records, sizeof(*slots));
	uint32_t count = shape.records / shape.cpus;

	host->ring_positions = calloc(shape.cpus, sizeof(*host->ring_positions));
	if (!states || !rings || !slots || !host->ring_positions)
		abort();
	for (uint32_t cpu = 0; cpu < shape.cpus; cpu++) {
		uint64_t *empty = &host->ring_positions[cpu];

		fill_slots(host, cpu, slots + (size_t)cpu * count, count);
		states[cpu].slot_head = count;
		rings[cpu] = (struct ring){ eventfd(0, 0), KIB, empty, empty, (uint8_t *)empty };
	}
	return (struct drain_config){ .rings = rings,
				      .cpu_states = states,
				      .slots = slots,
				      .slot_count = count,
				      .cpu_count = shape.cpus,
				      .thread_count = shape.drain_threads };
}

struct busy_host *busy_host__create(struct busy_host_shape shape)
{
	static const struct syscall_selection syscalls = { .any = true };
	struct busy_host *host = malloc(sizeof(*host));

	if (!host)
		abort();
	*host = (struct busy_host){ .surveyor = { .begin = announce_threads,
						  .catch_up = do_nothing,
						  .run_due = do_nothing,
						  .run_last = give_end,
						  .end = note_stitching_time },
				    .shape = shape,
				    .random = 1 };
	host->config = (struct collector_config){ .drain = fill_host(host),
						  .stitching = { .cpu_count = shape.cpus,
								 .sched = true,
								 .whole_node = true,
								 .syscalls = &syscalls,
								 .names = names__create() },
						  .surveyor = &host->surveyor,
						  .failure_fd = -1 };
	return host;
}

void busy_host__destroy(struct busy_host *host)
{
	for (uint32_t cpu = 0; cpu < host->shape.cpus; cpu++)
		close(host->config.drain.rings[cpu].fd);
	free(host->config.drain.rings);
	free((void *)host->config.drain.cpu_states);
	free((void *)host->config.drain.slots);
	free(host->ring_positions);
	names__destroy(host->config.stitching.names);
	free(host);
}

struct capture_totals busy_host__run(struct busy_host *host, const struct state *state,
				     struct sink sink)
{
	struct capture_totals totals;
	struct collector *collector;

	host->config.state = state;
	host->config.sink = sink;
	if (collector__start(&host->config, &collector) || collector__stop(collector))
		abort();
	totals = collector__totals(collector);
	collector__destroy(collector);
	return totals;
}
