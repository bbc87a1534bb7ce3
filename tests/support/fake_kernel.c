#include "fake_kernel.h"

#include <string.h>

#include "base/util.h"
#include "live/syscalls/table.h"
#include "unit.h"

/* Few, so that tids are reused all the time. */
#define FIRST_TID 2
#define TID_COUNT 24
#define FAKE_PROBES 2
#define OPEN_CALL_NS 20000
#define RAW_SLEEPING 0x1
#define RAW_UNINTERRUPTIBLE 0x2
#define RAW_DEAD 0xa0

struct task {
	uint32_t tid, pid, ppid;
	uint64_t start_ts, call_ts;
	bool exists, blocked, dead, described, missed, call_reported, has_run;
	int cpu, call_nr;
	char comm[COMM_SIZE];
};

struct machine {
	struct fake_options options;
	struct fake_truth truth;
	struct stitcher *stitcher;
	uint64_t random, now, last_reading;
	struct task tasks[FIRST_TID + TID_COUNT];
	struct task *running[FAKE_CPUS];
	unsigned int full_for[FAKE_CPUS]; /* records that the ring will still refuse */
	bool in_gap[FAKE_CPUS];
	bool has_switched[FAKE_CPUS];
	struct record_gap_end losses[FAKE_CPUS];
};

static uint32_t pick(struct machine *machine, uint32_t limit)
{
	return random_below(&machine->random, limit);
}

/* The clock is coarse, so that many records tie. */
static struct record head(struct machine *machine, enum record_type type, uint32_t tid)
{
	machine->now += 40 * pick(machine, 8);
	return (struct record){ .type = type, .tid = tid, .ts = machine->now };
}

static void deliver(struct machine *machine, uint32_t cpu, const void *record, size_t size)
{
	assert_int_equal(stitcher__record(machine->stitcher, cpu, record, size), 0);
}

static void close_gap(struct machine *machine, int cpu)
{
	machine->losses[cpu].head = (struct record){ .type = RECORD_GAP_END, .ts = machine->now };
	if (machine->in_gap[cpu])
		deliver(machine, (uint32_t)cpu, &machine->losses[cpu],
			sizeof(machine->losses[cpu]));
	machine->in_gap[cpu] = false;
}

static bool send(struct machine *machine, int cpu, const void *record, size_t size,
		 enum record_loss kind)
{
	if (machine->options.lossy && !pick(machine, 150))
		machine->full_for[cpu] = 1 + pick(machine, 30);
	if (!machine->full_for[cpu]) {
		close_gap(machine, cpu);
		deliver(machine, (uint32_t)cpu, record, size);
		return true;
	}
	if (!machine->in_gap[cpu])
		deliver(machine, (uint32_t)cpu,
			&(struct record){ .type = RECORD_GAP_BEGIN, .ts = machine->now },
			sizeof(struct record));
	machine->in_gap[cpu] = true;
	machine->full_for[cpu]--;
	machine->losses[cpu].lost[kind]++;
	return false;
}

static void note_missed(struct task *task)
{
	if (task) {
		task->described = false;
		task->missed = true;
	}
}

static struct record_task identity(struct machine *machine, struct task *task,
				   enum task_origin origin)
{
	struct record_task record = {
		.head = head(machine, RECORD_TASK, task->tid),
		.start_ts = task->start_ts,
		.process_start_ts = machine->tasks[task->pid].start_ts,
		.visible_tid = task->tid,
		.visible_pid = task->pid,
		.visible_ppid = task->ppid,
		.nested_tids = { task->tid + 100 },
		.nested_pids = { task->pid + 100 },
		.call.nr = NO_SYSCALL,
	};

	record.head.small = origin;
	record.head.flags = TASK_IS_TRACED | (task->missed ? TASK_MISSED_RECORDS : 0) |
			    (task->dead ? TASK_IS_EXITING : 0);
	memcpy(record.comm, task->comm, COMM_SIZE);
	memcpy(record.process_comm, machine->tasks[task->pid].comm, COMM_SIZE);
	return record;
}

static void describe(struct machine *machine, int cpu, struct task *task, struct task *creator)
{
	struct record_task record;

	if (!task || task->described)
		return;
	record = identity(machine, task, creator ? TASK_BORN : TASK_FOUND);
	record.creator_tid = creator ? creator->tid : 0;
	task->described = send(machine, cpu, &record, sizeof(record), RECORD_LOSS_TASKS);
	task->missed &= !task->described;
}

/* Describes the task first if that is due. A record is refused whenever that was. */
static void send_for(struct machine *machine, int cpu, struct task *task, struct record *record,
		     size_t size, enum record_loss kind)
{
	describe(machine, cpu, task, NULL);
	if (!task->described)
		machine->full_for[cpu]++;
	record->ts = machine->now;
	if (!send(machine, cpu, record, size, kind))
		note_missed(task);
}

/* One of a few files, terminals or locks, or none. In a gap its description is lost. */
static uint64_t tell_of_resource(struct machine *machine, int cpu, uint32_t tid, bool is_quota)
{
	uint32_t number = pick(machine, 12);
	struct record_resource record = {
		.head = { .type = RECORD_RESOURCE, .tid = tid, .ts = machine->now },
		.key = KEY_IS_HASHED | (number * 2 + is_quota) * 2,
	};

	if (number > (is_quota ? 1 : 8))
		return KEY_NONE;
	record.head.flags = PATH_IS_WHOLE | (number % 3 || is_quota ? TRAIT_AWAITS : TRAIT_SERVES);
	if (is_quota)
		record.head.small = FORM_QUOTA;
	else if (number == 1)
		record.head.small = FORM_FILE_LOCK;
	record.holder = tid;
	record.text_size =
		(uint32_t)snprintf(record.text, sizeof(record.text), "n\xff%u", number) + 1;
	if (!machine->in_gap[cpu])
		deliver(machine, (uint32_t)cpu, &record, RESOURCE_HEAD_SIZE + record.text_size);
	return record.key;
}

static void switch_to(struct machine *machine, int cpu, struct task *next, uint16_t state)
{
	struct task *prev = machine->running[cpu];
	struct record_switch record = { .syscall_nr = NO_SYSCALL, .prev_prio = 121 };

	describe(machine, cpu, prev, NULL);
	describe(machine, cpu, next, NULL);
	if ((prev && !prev->described) || (next && !next->described))
		machine->full_for[cpu]++;
	if (prev && prev->described && state <= RAW_UNINTERRUPTIBLE)
		record.wait_key = tell_of_resource(machine, cpu, prev->tid, !state);
	record.head = head(machine, RECORD_SWITCH, prev ? prev->tid : 0);
	record.head.small = state;
	record.head.flags =
		(state ? 0 : SWITCH_PREEMPTED) | (state == RAW_UNINTERRUPTIBLE ? CALL_IO_WAIT : 0);
	record.next_tid = next ? next->tid : 0;
	record.next_prio = (uint8_t)pick(machine, 141);
	if (prev) {
		prev->cpu = -1;
		prev->has_run = true;
		prev->blocked = state;
		record.syscall_nr = (int16_t)(prev->call_ts ? prev->call_nr : NO_SYSCALL);
	}
	if (next)
		next->cpu = cpu;
	machine->running[cpu] = next;
	if (machine->options.hides_switches && !prev && next && next->has_run &&
	    machine->has_switched[cpu] && pick(machine, 4) == 0) {
		machine->truth.hidden_switches++;
		return;
	}
	machine->has_switched[cpu] = true;
	if (!send(machine, cpu, &record, sizeof(record), RECORD_LOSS_SCHED)) {
		note_missed(prev);
		note_missed(next);
	}
}

static void random_text(struct machine *machine, char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		text[i] = (char)(pick(machine, 3) ? 'a' + pick(machine, 26) : pick(machine, 256));
}

static void count_call(struct machine *machine, struct task *task)
{
	if (task->call_reported)
		return;
	machine->truth.syscalls++;
	machine->truth.call_digest += fake_call_digest(task->tid, task->start_ts);
	task->call_reported = true;
}

static struct record_call held_call(struct machine *machine, struct task *task,
				    enum record_type type)
{
	count_call(machine, task);
	return (struct record_call){ .head = head(machine, type, task->tid),
				     .args.nr = task->call_nr,
				     .start_ts = task->call_ts };
}

static void enter_call(struct machine *machine, int cpu, struct task *task)
{
	_Alignas(8) char space[sizeof(struct record_enter) + 64];
	struct record_enter *record = (void *)space;
	size_t path_size = pick(machine, 4) ? 0 : pick(machine, 64);

	machine->now++;
	*record = (struct record_enter){
		.head = head(machine, RECORD_ENTER, task->tid),
		.args = { (int32_t)pick(machine, 600), (int32_t)pick(machine, 9) - 1,
			  random_bits(&machine->random) >> pick(machine, 64) },
	};
	record->head.flags = pick(machine, 8) ? 0 : CALL_COMPAT;
	random_text(machine, record->path, path_size);
	task->call_ts = machine->now;
	task->call_nr = record->args.nr;
	task->call_reported = false;
	if (machine->options.min_duration_ns)
		return;
	count_call(machine, task);
	send_for(machine, cpu, task, &record->head, sizeof(*record) + path_size,
		 RECORD_LOSS_SYSCALLS);
}

static void leave_call(struct machine *machine, int cpu, struct task *task)
{
	struct record_return record = { head(machine, RECORD_RETURN, task->tid),
					150 - (int64_t)pick(machine, 300) };

	if (!machine->options.min_duration_ns) {
		send_for(machine, cpu, task, &record.head, sizeof(record), RECORD_LOSS_RETURNS);
	} else if (machine->now - task->call_ts >= machine->options.min_duration_ns) {
		struct record_call call = held_call(machine, task, RECORD_CALL);

		send_for(machine, cpu, task, &call.head, sizeof(call), RECORD_LOSS_SYSCALLS);
	}
	task->call_ts = 0;
}

static void spawn(struct machine *machine, int cpu, struct task *creator, bool is_thread)
{
	uint32_t tid = FIRST_TID + pick(machine, TID_COUNT);
	struct task *task = &machine->tasks[tid];

	if (task->exists)
		return;
	*task = (struct task){ .tid = tid,
			       .pid = tid,
			       .ppid = 1,
			       .start_ts = ++machine->now,
			       .exists = true,
			       .cpu = -1 };
	machine->truth.threads++;
	if (creator) {
		task->pid = is_thread ? creator->pid : tid;
		task->ppid = is_thread ? creator->ppid : creator->pid;
		memcpy(task->comm, creator->comm, COMM_SIZE);
		describe(machine, cpu, creator, NULL);
	}
	describe(machine, cpu, task, creator);
}

static unsigned int live_threads(struct machine *machine, uint32_t pid)
{
	unsigned int count = 0;

	for (struct task *task = machine->tasks; task < machine->tasks + ARRAY_SIZE(machine->tasks);
	     task++)
		if (task->exists && !task->dead && task->pid == pid)
			count++;
	return count;
}

static void exit_task(struct machine *machine, int cpu, struct task *task)
{
	struct record_exit record = { .head = head(machine, RECORD_EXIT, task->tid) };

	send_for(machine, cpu, task, &record.head, sizeof(record), RECORD_LOSS_TASKS);
	task->dead = true;
	task->call_ts = 0;
	switch_to(machine, cpu, NULL, RAW_DEAD);
	task->exists = task->tid == task->pid;
	machine->tasks[task->pid].exists = live_threads(machine, task->pid) > 0;
}

static void exec_task(struct machine *machine, int cpu, struct task *task)
{
	_Alignas(8) char space[sizeof(struct record_exec) + 80];
	struct record_exec *record = (void *)space;
	struct task *leader = &machine->tasks[task->pid];

	if (live_threads(machine, task->pid) > 1 || task->call_ts)
		return;
	if (task != leader) {
		task->exists = false;
		leader->dead = leader->blocked = leader->described = false;
		leader->cpu = cpu;
		machine->running[cpu] = leader;
	}
	*record = (struct record_exec){ .head = head(machine, RECORD_EXEC, leader->tid),
					.uid = pick(machine, 3) };
	record->head.small = 16;
	random_text(machine, record->text, 80);
	send_for(machine, cpu, leader, &record->head, sizeof(space), RECORD_LOSS_TASKS);
}

static void rename_task(struct machine *machine, int cpu, struct task *task)
{
	struct record_rename record = { .head = head(machine, RECORD_RENAME, task->tid) };

	random_text(machine, record.comm, COMM_SIZE - 1);
	send_for(machine, cpu, task, &record.head, sizeof(record), RECORD_LOSS_TASKS);
	memcpy(task->comm, record.comm, COMM_SIZE);
}

static void wake(struct machine *machine, int cpu, struct task *task)
{
	struct task *waker = machine->running[cpu];
	struct record_waking record = { head(machine, RECORD_WAKING, waker ? waker->tid : 0),
					task->tid, 120, KEY_NONE };

	record.head.flags = (uint8_t)pick(machine, 3);
	if (record.head.flags)
		record.head.flags |= (uint8_t)(WAKING_BY_TIMER << pick(machine, 4));
	if (!pick(machine, 4))
		record.wait_key = tell_of_resource(machine, cpu, task->tid, pick(machine, 2));
	record.head.small = (uint16_t)pick(machine, FAKE_CPUS);
	describe(machine, cpu, waker, NULL);
	send_for(machine, cpu, task, &record.head, sizeof(record), RECORD_LOSS_SCHED);
	task->blocked = false;
}

/* Perfetto has no form of its own for these, and they have every kind of owner. */
static const struct source fake_source = {
	.kinds = {
		{ .track = "reclaim", .owner = OWNER_THREAD, .name = "direct", .fields = { { .key = "order" } } },
		{ .track = "requests", .owner = OWNER_DEVICE, .name = "read",
		  .fields = { { .key = "bytes" }, { .key = "error", .only_at_end = true } } },
		{ .track = "quota", .owner = OWNER_CGROUP, .name = "throttled" },
		{ .track = "idle", .owner = OWNER_CPU },
		{ .track = "faults", .owner = OWNER_THREAD },
		{ .track = "queue", .owner = OWNER_DEVICE },
	},
};

extern const struct source irq_source, cpu_frequency_source;
static const struct source *const fake_sources[] = { &irq_source, &cpu_frequency_source,
						     &fake_source };

/* Begins and ends come at random, as if any could be skipped. */
static void tell_of_source(struct machine *machine, int cpu)
{
	static const struct {
		uint8_t source, kind, first_edge, edges;
	} choices[] = {
		{ 0, 0, EDGE_BEGIN, 2 }, { 0, 1, EDGE_BEGIN, 2 },   { 1, 0, EDGE_COUNTER, 1 },
		{ 2, 0, EDGE_BEGIN, 3 }, { 2, 1, EDGE_BEGIN, 3 },   { 2, 2, EDGE_BEGIN, 3 },
		{ 2, 3, EDGE_BEGIN, 3 }, { 2, 4, EDGE_COUNTER, 1 }, { 2, 5, EDGE_COUNTER, 1 },
	};
	const __typeof__(choices[0]) *choice = &choices[pick(machine, ARRAY_SIZE(choices))];
	const struct task *task = machine->running[cpu];
	struct record_source record = { .head = head(machine, RECORD_SOURCE, (uint32_t)cpu),
					.values = { pick(machine, 10), pick(machine, 2) } };

	if (fake_sources[choice->source]->kinds[choice->kind].owner == OWNER_THREAD)
		record.head.tid = task ? task->tid : 0;
	record.head.flags = (uint8_t)(choice->first_edge + pick(machine, choice->edges));
	record.head.small = SOURCE_CODE(choice->source, choice->kind);
	snprintf(record.text, sizeof(record.text), "disk%u", pick(machine, 2));
	send(machine, cpu, &record, sizeof(record), RECORD_LOSS_IRQS);
}

/* Frames come and go at random, as if the program threw and switched fibers all the time. */
static void hit_probe(struct machine *machine, int cpu, struct task *task)
{
	static const uint8_t roles[] = { SITE_ENTRY,
					 SITE_ENTRY,
					 SITE_EXIT,
					 SITE_EXIT | SITE_EXIT_BY_JUMP,
					 SITE_ENTRY | SITE_EXIT,
					 SITE_INSTANT,
					 SITE_USDT_BEGIN,
					 SITE_USDT_END };
	struct record_probe record = { .head = head(machine, RECORD_PROBE, task->tid),
				       .stack_pointer = 16 * pick(machine, 4),
				       .result = -3,
				       .values = { 7, -8 } };

	record.head.flags = roles[pick(machine, ARRAY_SIZE(roles))];
	record.head.small = (uint16_t)pick(machine, FAKE_PROBES);
	if (record.head.flags & (SITE_ENTRY | SITE_EXIT))
		record.goroutine = pick(machine, 3);
	random_text(machine, record.texts[0], PROBE_TEXT_SIZE);
	if (!task->call_ts && !machine->options.min_duration_ns)
		send_for(machine, cpu, task, &record.head, sizeof(record), RECORD_LOSS_PROBES);
}

static void make_mark(struct machine *machine, int cpu, struct task *task)
{
	struct record_mark record = { head(machine, RECORD_MARK, task->tid),
				      MARK_VERSION,
				      pick(machine, 11),
				      pick(machine, 2),
				      random_bits(&machine->random),
				      { (char)('a' + pick(machine, 2)) } };

	send_for(machine, cpu, task, &record.head, sizeof(record), RECORD_LOSS_PROBES);
}

static void read_metrics(struct machine *machine)
{
	struct record_metrics record = { head(machine, RECORD_METRICS, 0),
					 { .begin_ns = MAX(machine->last_reading, FAKE_START_TS),
					   .group = (uint8_t)pick(machine, METRIC_GROUPS),
					   .at_boundary = pick(machine, 2),
					   .device = { pick(machine, 2) ? 'd' : '\0' } } };

	record.metrics.end_ns = machine->last_reading = machine->now;
	for (uint32_t i = pick(machine, METRIC_VALUES + 1); i-- > 0;)
		record.metrics.values[i] = pick(machine, 100000);
	deliver(machine, NO_CPU, &record, sizeof(record));
}

static void survey(struct machine *machine)
{
	struct record boundary = head(machine, RECORD_CENSUS_BEGIN, 0);

	boundary.ts = ++machine->now;
	deliver(machine, NO_CPU, &boundary, sizeof(boundary));
	for (struct task *task = machine->tasks; task < machine->tasks + ARRAY_SIZE(machine->tasks);
	     task++) {
		struct record_task record;

		if (!task->exists)
			continue;
		record = identity(machine, task, task->described ? TASK_RELISTED : TASK_LISTED);
		record.head.flags |= task->cpu >= 0 ? TASK_IS_ON_CPU : 0;
		record.cpu = (uint32_t)task->cpu;
		record.state = task->dead ? RAW_DEAD : task->blocked;
		task->described = true;
		task->missed = false;
		deliver(machine, NO_CPU, &record, sizeof(record));
		if (machine->options.min_duration_ns && task->call_ts &&
		    task->call_ts + OPEN_CALL_NS <= boundary.ts) {
			struct record_call call = held_call(machine, task, RECORD_OPEN_CALL);

			deliver(machine, NO_CPU, &call, sizeof(call));
		}
	}
	read_metrics(machine);
	boundary.type = RECORD_OPEN_CALLS_END;
	deliver(machine, NO_CPU, &boundary, sizeof(boundary));
	boundary = head(machine, RECORD_CENSUS_END, 0);
	deliver(machine, NO_CPU, &boundary, sizeof(boundary));
}

static void step(struct machine *machine, bool winding_down)
{
	int cpu = (int)pick(machine, FAKE_CPUS);
	struct task *task = machine->running[cpu];
	struct task *other = &machine->tasks[FIRST_TID + pick(machine, TID_COUNT)];
	uint32_t choice = pick(machine, 100);
	bool other_lives = other->exists && !other->dead;

	if (task && (winding_down || choice < 4))
		exit_task(machine, cpu, task);
	else if (other_lives && other->blocked && choice < 60)
		wake(machine, cpu, other);
	else if (other_lives && !other->blocked && other->cpu < 0 && (!task || choice < 30))
		switch_to(machine, cpu, other, task ? (uint16_t)pick(machine, 3) : 0);
	else if (!winding_down && choice >= 88)
		spawn(machine, cpu, task, pick(machine, 2));
	else if (!task || choice >= 85)
		tell_of_source(machine, cpu);
	else if (choice >= 82)
		rename_task(machine, cpu, task);
	else if (choice >= 76)
		exec_task(machine, cpu, task);
	else if (choice >= 70)
		make_mark(machine, cpu, task);
	else if (choice >= 58)
		hit_probe(machine, cpu, task);
	else if (task->call_ts)
		leave_call(machine, cpu, task);
	else
		enter_call(machine, cpu, task);
}

static bool any_task_exists(const struct machine *machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(machine->tasks); i++)
		if (machine->tasks[i].exists)
			return true;
	return false;
}

struct fake_truth fake_kernel__run(const struct fake_options *options, struct names *names,
				   struct sink sink)
{
	struct machine machine = { .options = *options,
				   .random = options->seed,
				   .now = FAKE_START_TS };
	struct syscall_selection syscalls = { 0 };
	struct probe_info probes[FAKE_PROBES] = {
		{ .name = names__intern(names, "plain") },
		{ .name = names__intern(names, "with arguments"),
		  .wants_result = true,
		  .arg_count = 2,
		  .arg_names = { names__intern(names, "label"), names__intern(names, "n") },
		  .text_slots = { 1 } },
	};
	struct stitcher_config config = {
		.probes = probes,
		.probe_count = FAKE_PROBES,
		.sources = fake_sources,
		.source_count = ARRAY_SIZE(fake_sources),
		.cpu_count = FAKE_CPUS,
		.sched = true,
		.syscalls = &syscalls,
		.open_call_ns = options->min_duration_ns ? OPEN_CALL_NS : 0,
		.start_ts = FAKE_START_TS,
		.names = names,
		.sink = sink,
	};

	syscall_selection__parse(&syscalls, "all");
	machine.stitcher = stitcher__create(&config);
	for (unsigned int i = 0; i < options->steps || any_task_exists(&machine); i++) {
		step(&machine, i >= options->steps);
		if (!pick(&machine, 200))
			survey(&machine);
		if (!pick(&machine, 50))
			assert_int_equal(stitcher__advance(machine.stitcher, machine.now), 0);
	}
	for (int cpu = 0; cpu < FAKE_CPUS; cpu++)
		close_gap(&machine, cpu);
	survey(&machine);
	assert_int_equal(stitcher__finish(machine.stitcher, machine.now), 0);
	machine.truth.left_in_stitcher = stitcher__live_threads(machine.stitcher);
	machine.truth.totals = *stitcher__totals(machine.stitcher);
	stitcher__destroy(machine.stitcher);
	return machine.truth;
}
