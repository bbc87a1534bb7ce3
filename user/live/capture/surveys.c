#include "live/capture/surveys.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

#include "base/idmap.h"
#include "base/log.h"
#include "base/util.h"
#include "live/capture/call_tail.h"
#include "live/capture/held_maps.h"
#include "live/capture/interleaver.h"
#include "live/capture/kernel_clock.h"
#include "live/capture/peek.h"
#include "live/capture/stack_peek.h"
#include "live/left_out.h"
#include "live/stacks/python_reader.h"
#include "live/stitch/titles.h"

/* Well under the kernel's buffer. If that overflowed, it would run the program twice for a task. */
#define TASKS_PER_READ 16
#define CLOCK_ATTEMPTS 8
#define MAX_TITLES_NS (10 * NS_PER_MS)

static int frame_head(struct buffer *frames, enum record_type type, int64_t clock_offset_ns)
{
	struct record record = { .type = type, .ts = kernel_clock__now(clock_offset_ns) };

	return interleaver__frame(frames, &record, sizeof(record));
}

bool proc_numbers_as_we_do(void)
{
	char link[16] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

static int frame_task(struct buffer *frames, const uint8_t *listed, bool with_args)
{
	alignas(8) char space[sizeof(struct record_task) + MAX_CALL_TAIL + RECORD_ARGS_MAX];
	struct record_task *task = memcpy(space, listed, sizeof(struct record_task));
	const struct listed_call *call = (const void *)(listed + sizeof(*task));
	size_t args_size = 0;

	if (call->nr != NO_SYSCALL && call->nr == task->call.nr)
		task->path_size =
			(uint32_t)call_tail__read(task->visible_tid, &call->details, call->rule,
						  task->path_address, task->text);
	if (with_args && task->visible_tid == task->visible_pid &&
	    (task->head.flags & (TASK_IS_TRACED | TASK_IS_KERNEL)) == TASK_IS_TRACED)
		args_size = peek__command_line(task->visible_pid, task->text + task->path_size);
	return interleaver__frame(frames, task, sizeof(*task) + task->path_size + args_size);
}

static int list_tasks(struct programs *programs, enum task_list list, struct buffer *tasks)
{
	AUTO_CLOSE int fd = programs__open_task_list(programs, list);
	size_t wanted = TASKS_PER_READ * sizeof(struct record_task);

	while (fd >= 0) {
		void *space = buffer__reserve(tasks, wanted);
		ssize_t got = space ? read(fd, space, wanted) : -1;

		if (got == 0)
			return 0;
		/* The kernel gives EAGAIN after a million tasks that wrote nothing. */
		if (got < 0 && errno != EAGAIN && errno != EINTR)
			return log__errno("cannot list the tasks");
		tasks->size += (size_t)MAX(got, 0);
	}
	return fd;
}

int survey__census(struct programs *programs, bool with_text, struct buffer *frames)
{
	CLEANUP(buffer__free) struct buffer tasks = { 0 };
	size_t task_size = sizeof(struct record_task) + sizeof(struct listed_call);
	bool with_args = with_text && proc_numbers_as_we_do();
	int error = frame_head(frames, RECORD_CENSUS_BEGIN, programs__clock_offset(programs));

	if (!error)
		error = list_tasks(programs, LIST_TASKS, &tasks);
	for (size_t at = 0; at + task_size <= tasks.size && !error; at += task_size)
		error = frame_task(frames, tasks.data + at, with_args);
	return error ? error
		     : frame_head(frames, RECORD_CENSUS_END, programs__clock_offset(programs));
}

int survey__titles(struct stitcher *stitcher, int64_t clock_offset_ns, struct buffer *frames)
{
	struct {
		struct record head;
		char args[RECORD_ARGS_MAX];
	} title;
	uint64_t start = kernel_clock__now(clock_offset_ns), now = start;
	struct title_look look;
	int error = 0;

	while (!error && now < start + MAX_TITLES_NS && titles__take_look(stitcher, now, &look)) {
		size_t size = peek__command_line(look.pid, title.args);

		/* Stamped after the read, so that it follows an exec whose words it may have. */
		now = kernel_clock__now(clock_offset_ns);
		title.head =
			(struct record){ .type = RECORD_TITLE, .tid = look.kernel_pid, .ts = now };
		if (size)
			error = interleaver__frame(frames, &title, sizeof(title.head) + size);
	}
	return error;
}

static int frame_open_call(struct buffer *frames, const struct held_call *held, uint64_t now)
{
	alignas(8) char space[sizeof(struct record_call) + MAX_CALL_TAIL];
	struct record_call *call = (void *)space;

	*call = (struct record_call){
		.head = { RECORD_OPEN_CALL, (uint8_t)held->flags, 0, held->tid, now },
		.args = held->args,
		.start_ts = held->start_ts,
	};
	call->head.flags |= CALL_HAS_DETAILS;
	return interleaver__frame(frames, call,
				  sizeof(*call) + call_tail__read(held->visible_tid, &held->details,
								  held->rule, held->path_address,
								  call->path));
}

static int compare_starts(const void *left, const void *right)
{
	uint64_t a = ((const struct record_probe *)left)->start_ts,
		 b = ((const struct record_probe *)right)->start_ts;

	return (a > b) - (a < b);
}

/* Oldest first, so that they nest. */
static int frame_open_spans(struct programs *programs, uint64_t after, uint64_t until, uint64_t now,
			    struct buffer *frames)
{
	AUTO_VECTOR struct span_key_vector keys = { 0 };
	AUTO_VECTOR struct held_span_vector held = { 0 };
	int error = held_maps__read_spans(programs, &keys, &held);
	struct record_probe *spans = held.items;

	if (!error)
		vector__sort(&held, compare_starts);
	for (size_t i = 0; i < held.count && !error; i++) {
		spans[i].head.type = RECORD_OPEN_SPAN;
		spans[i].head.ts = now;
		if (spans[i].start_ts > after && spans[i].start_ts <= until)
			error = interleaver__frame(frames, &spans[i], sizeof(spans[i]));
	}
	return error;
}

int survey__open_calls(struct programs *programs, uint64_t age_ns, struct reported_until *reported,
		       struct buffer *frames)
{
	AUTO_VECTOR struct held_call_vector held = { 0 };
	struct record end = { .type = RECORD_OPEN_CALLS_END,
			      .ts = kernel_clock__now(programs__clock_offset(programs)) };
	uint64_t until = end.ts - MIN(age_ns, end.ts);
	int error = frame_open_spans(programs, reported->spans, until, end.ts, frames);

	if (!error)
		error = held_maps__read_calls(programs, &held);
	for (size_t i = 0; i < held.count && !error; i++) {
		const struct held_call *call = &held.items[i];

		if (call->start_ts > reported->calls && call->start_ts <= until)
			error = frame_open_call(frames, call, end.ts);
	}
	*reported = (struct reported_until){ until, until };
	return error ? error : interleaver__frame(frames, &end, sizeof(end));
}

/* Threads of a pool are in the same code, which is described once. */
static int frame_codes(const struct record_stack *stack, const struct buffer *codes,
		       struct idmap *described, struct buffer *frames)
{
	int error = 0;

	for (size_t at = 0; at < codes->size && !error;) {
		struct record_code *code = (struct record_code *)(codes->data + at);

		at += python_reader__code_size(code);
		if (idmap__get(described, code->key))
			continue;
		idmap__put(described, code->key, described);
		code->head.tid = stack->head.tid;
		code->head.ts = stack->head.ts;
		error = interleaver__frame(frames, code, CODE_HEAD_SIZE + code->table_size);
	}
	return error;
}

int survey__blocked_stacks(struct programs *programs, bool with_kernel, struct buffer *frames)
{
	CLEANUP(buffer__free) struct buffer heads = { 0 };
	CLEANUP(buffer__free) struct buffer codes = { 0 };
	AUTO_FREE struct record_stack *stack = malloc(sizeof(*stack));
	struct idmap described = { 0 };
	int error;

	if (!stack)
		return log__out_of_memory();
	error = list_tasks(programs, LIST_BLOCKED, &heads);
	for (size_t at = 0; at + STACK_HEAD_SIZE <= heads.size && !error; at += STACK_HEAD_SIZE) {
		memcpy(stack, heads.data + at, STACK_HEAD_SIZE);
		if (!with_kernel)
			stack->head.small = 0;
		codes.size = 0;
		stack_peek__fill(stack, &codes);
		error = frame_codes(stack, &codes, &described, frames);
		if (!error)
			error = interleaver__frame(frames, stack, STACK_SIZE(stack));
	}
	idmap__clear(&described, NULL);
	return error;
}

static int copy_wait_memories(struct programs *programs)
{
	CLEANUP(buffer__free) struct buffer listed = { 0 };
	int error = list_tasks(programs, LIST_WAITS, &listed);
	struct wait_memory *waits = (struct wait_memory *)listed.data;
	size_t count = listed.size / sizeof(*waits);

	for (size_t i = 0; i < count && !error; i++) {
		if (i % MAX_PEEKED_WAITS == 0)
			peek__waits(&waits[i], MIN(count - i, MAX_PEEKED_WAITS));
		/* Without room, the wait gets only the name that its arguments give. */
		bpf_map_update_elem(programs__wait_memories_fd(programs), &waits[i].tid, &waits[i],
				    BPF_ANY);
	}
	return error;
}

int survey__waits(struct programs *programs, bool only_locks, struct buffer *frames)
{
	CLEANUP(buffer__free) struct buffer listed = { 0 };
	struct record_resource head;
	int error;

	programs__set_wait_listing(programs, (struct wait_listing){ true, only_locks });
	error = copy_wait_memories(programs);
	programs__set_wait_listing(programs, (struct wait_listing){ false, only_locks });
	if (!error)
		error = list_tasks(programs, LIST_WAITS, &listed);
	for (size_t at = 0, size; at + RESOURCE_HEAD_SIZE <= listed.size && !error; at += size) {
		memcpy(&head, listed.data + at, RESOURCE_HEAD_SIZE);
		size = MIN(RESOURCE_HEAD_SIZE + head.text_size, listed.size - at);
		error = interleaver__frame(frames, listed.data + at, size);
	}
	return error;
}

int survey__omissions(uint64_t ts, struct buffer *frames)
{
	int error = 0;

	for (int kind = 0; kind < OMISSION_KINDS && !error; kind++) {
		struct record record = { .type = RECORD_OMISSION,
					 .small = (uint16_t)kind,
					 .tid = left_out__take(kind),
					 .ts = ts };

		if (record.tid)
			error = interleaver__frame(frames, &record, sizeof(record));
	}
	return error;
}

/* The boot clock is read on both sides of the others, again if something came between. */
int survey__clocks(int64_t clock_offset_ns, struct buffer *frames)
{
	struct record_clocks record = { .head.type = RECORD_CLOCKS };
	uint64_t spread = UINT64_MAX;
	int error;

	for (int attempt = 0; attempt < CLOCK_ATTEMPTS && spread > NS_PER_US; attempt++) {
		uint64_t before = kernel_clock__now(clock_offset_ns);

		record.monotonic_ns = clock__now(CLOCK_MONOTONIC);
		record.realtime_ns = clock__now(CLOCK_REALTIME);
		spread = kernel_clock__now(clock_offset_ns) - before;
		record.head.ts = before + spread / 2;
	}
	error = survey__omissions(record.head.ts, frames);
	return error ? error : interleaver__frame(frames, &record, sizeof(record));
}

static int frame_counter(uint32_t id, uint32_t kind, uint32_t cpu_count, int64_t clock_offset_ns,
			 struct buffer *frames)
{
	struct record_source record = { .head = { .type = RECORD_SOURCE,
						  .flags = EDGE_COUNTER,
						  .small = (uint16_t)SOURCE_CODE(id, kind) } };
	int error = 0;

	for (uint32_t cpu = 0; cpu < cpu_count && !error; cpu++) {
		record.head.tid = cpu;
		record.head.ts = kernel_clock__now(clock_offset_ns);
		record.values[0] = sources[id]->kinds[kind].read_value(cpu);
		if (record.values[0])
			error = interleaver__frame(frames, &record, sizeof(record));
	}
	return error;
}

int survey__counters(const struct capture_config *config, uint32_t cpu_count,
		     int64_t clock_offset_ns, struct buffer *frames)
{
	int error = 0;

	for (uint32_t id = 0; id < source_count; id++)
		for (uint32_t kind = 0; kind < MAX_SOURCE_KINDS && !error; kind++)
			if (capture_config__has_source(config, id) &&
			    sources[id]->kinds[kind].read_value)
				error = frame_counter(id, kind, cpu_count, clock_offset_ns, frames);
	return error;
}
