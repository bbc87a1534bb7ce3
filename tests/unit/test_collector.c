/*
 * The collector's threads, fed by threads that stand in for CPUs: drains, stitcher, resolver and
 * file writer. It also runs under ThreadSanitizer.
 */
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "busy_host.h"
#include "event_text.h"
#include "formats/perfetto/read/reader.h"
#include "live/capture/kernel_clock.h"
#include "trace_file.h"
#include "unit.h"

#define CPUS 8
#define DRAIN_THREADS 4
#define SLOTS 256
#define CALLS_PER_CPU 10000
#define CALLS_PER_STACK 100
/* Large enough never to wrap, which only the kernel's double mapping allows. */
#define RING_BYTES (128 * KIB)
#define ONE_FRAME_SIZE (STACK_HEAD_SIZE + sizeof(uint64_t))

DEFINE_VECTOR(line_vector, char *);

struct fake_cpu {
	pthread_t thread;
	uint32_t tid;
	struct cpu_state *state;
	union slot *slots;
	int bell_fd;
	uint64_t consumer, producer;
	alignas(8) uint8_t ring[RING_BYTES];
};

struct machine {
	struct surveyor surveyor;
	uint32_t tasks_watched;
	struct fake_cpu cpus[CPUS];
	struct cpu_state states[CPUS];
	struct ring rings[CPUS];
	union slot slots[CPUS * SLOTS];
};

/* It publishes as slots_send() does, but waits where that would take the ring. */
static void send_in_slot(struct fake_cpu *cpu, enum record_type type, uint64_t word)
{
	uint32_t head = cpu->state->slot_head;

	while (head - __atomic_load_n(&cpu->state->slot_tail, __ATOMIC_ACQUIRE) == SLOTS) {
		eventfd_write(cpu->bell_fd, 1);
		clock__sleep(200 * NS_PER_US);
	}
	cpu->slots[head % SLOTS] = (union slot){ .words = { [2] = word } };
	cpu->slots[head % SLOTS].head =
		(struct record){ .type = type, .tid = cpu->tid, .ts = kernel_clock__now(0) };
	__atomic_store_n(&cpu->state->slot_head, head + 1, __ATOMIC_RELEASE);
}

static void send_stack(struct fake_cpu *cpu, uint64_t address)
{
	struct record_stack stack = {
		.head = { .type = RECORD_STACK, .tid = cpu->tid, .ts = kernel_clock__now(0) },
		.user_size = sizeof(address)
	};
	uint8_t *frame = cpu->ring + cpu->producer;
	uint32_t size = ONE_FRAME_SIZE;

	memcpy(stack.user, &address, sizeof(address));
	memcpy(frame, &size, sizeof(size));
	memcpy(frame + FRAME_HEADER_SIZE, &stack, size);
	__atomic_store_n(&cpu->producer, cpu->producer + FRAME_SIZE(size), __ATOMIC_RELEASE);
}

static void *make_calls(void *cpu)
{
	for (uint64_t call = 0; call < CALLS_PER_CPU; call++) {
		send_in_slot(cpu, RECORD_ENTER, SYS_getppid);
		send_in_slot(cpu, RECORD_RETURN, call);
		if (call % CALLS_PER_STACK == 0)
			send_stack(cpu, (uintptr_t)make_calls);
	}
	return NULL;
}

/* The threads belong to this process, so the resolver reads only its own mappings. */
static int describe_threads(struct surveyor *surveyor, struct interleaver *interleaver,
			    struct stitcher *stitcher)
{
	struct machine *machine = (struct machine *)surveyor;
	CLEANUP(buffer__free) struct buffer frames = { 0 };

	(void)stitcher;
	for (int cpu = 0; cpu < CPUS; cpu++) {
		uint32_t tid = machine->cpus[cpu].tid;
		struct record_task task = { .head = { RECORD_TASK, TASK_IS_TRACED, TASK_FOUND, tid,
						      kernel_clock__now(0) },
					    .visible_tid = tid,
					    .visible_pid = (uint32_t)getpid() };

		assert_int_equal(interleaver__frame(&frames, &task, sizeof(task)), 0);
	}
	return interleaver__deliver(interleaver, 2 * CPUS, frames.data, frames.size, UINT64_MAX);
}

static int do_nothing(struct surveyor *surveyor)
{
	(void)surveyor;
	return 0;
}

static void count_task(struct surveyor *surveyor, const struct record *record)
{
	((struct machine *)surveyor)->tasks_watched += record->type == RECORD_TASK;
}

static int stop_now(struct surveyor *surveyor, uint64_t *end_ts)
{
	(void)surveyor;
	*end_ts = kernel_clock__now(0);
	return 0;
}

static int add_nothing(struct surveyor *surveyor, uint64_t end_ts)
{
	(void)end_ts;
	return do_nothing(surveyor);
}

static struct machine *create_machine(void)
{
	struct machine *machine = calloc(1, sizeof(*machine));

	assert_non_null(machine);
	machine->surveyor = (struct surveyor){ 1,	   describe_threads, do_nothing, count_task,
					       do_nothing, stop_now,	     add_nothing };
	for (uint32_t i = 0; i < CPUS; i++) {
		struct fake_cpu *cpu = &machine->cpus[i];

		cpu->tid = MAX_TID - i;
		cpu->state = &machine->states[i];
		cpu->slots = &machine->slots[i * SLOTS];
		cpu->bell_fd = eventfd(0, EFD_CLOEXEC);
		machine->rings[i] = (struct ring){ cpu->bell_fd, RING_BYTES, &cpu->consumer,
						   &cpu->producer, cpu->ring };
	}
	return machine;
}

/* Meanwhile it reads the totals and the file's size, as the status line does. */
static void run_cpus(struct machine *machine, struct collector *collector,
		     struct trace_writer *writer)
{
	uint64_t calls = 0, size = 0;

	for (int i = 0; i < CPUS; i++)
		assert_int_equal(pthread_create(&machine->cpus[i].thread, NULL, make_calls,
						&machine->cpus[i]),
				 0);
	for (int i = 0; i < CPUS; i++) {
		while (pthread_tryjoin_np(machine->cpus[i].thread, NULL)) {
			uint64_t calls_now = collector__totals(collector).syscalls;
			uint64_t size_now = trace_writer__size(writer);

			assert_true(calls_now >= calls && size_now >= size);
			calls = calls_now;
			size = size_now;
			clock__sleep(NS_PER_MS);
		}
	}
}

static struct capture_totals record(int fd)
{
	static const struct syscall_selection syscalls = { .any = true };
	struct trace_header header = { .start_ns = kernel_clock__now(0) };
	struct machine *machine = create_machine();
	struct collector_config config = {
		.drain = { .rings = machine->rings,
			   .cpu_states = machine->states,
			   .slots = machine->slots,
			   .slot_count = SLOTS,
			   .thread_count = DRAIN_THREADS,
			   .cpu_count = CPUS },
		.stitching = { .cpu_count = CPUS,
			       .syscalls = &syscalls,
			       .start_ts = header.start_ns,
			       .sample_period_ns = NS_PER_MS,
			       .names = names__create() },
		.surveyor = &machine->surveyor,
		.failure_fd = -1,
	};
	struct collector *collector;
	struct capture_totals totals;
	struct trace_file file;

	setenv("WEFT_THREADS", "3", true);
	trace_header__describe_host(&header);
	file = trace_file__open(fd, &header, DEFAULT_COMPRESSION);
	assert_int_equal(
		stack_stage__create(&(struct stack_stage_config){ .names = config.stitching.names,
								  .sink = file.sink },
				    &config.stack_stage),
		0);
	assert_int_equal(collector__start(&config, &collector), 0);
	run_cpus(machine, collector, file.writer);
	assert_int_equal(collector__stop(collector), 0);
	totals = collector__totals(collector);
	assert_int_equal(machine->tasks_watched, CPUS);
	collector__destroy(collector);
	stack_stage__destroy(config.stack_stage);
	trace_file__close(&file);
	names__destroy(config.stitching.names);
	for (int i = 0; i < CPUS; i++)
		close(machine->cpus[i].bell_fd);
	free(machine);
	return totals;
}

static void every_record_reaches_the_file_once_and_in_order(void **state)
{
	AUTO_CLOSE int fd = memfd_create("trace", 0);
	struct capture_totals totals = record(fd);
	uint64_t calls[CPUS] = { 0 }, stacks[CPUS] = { 0 };
	struct names *names = names__create();
	struct trace_reader *reader;
	const struct event *event;

	(void)state;
	lseek(fd, 0, SEEK_SET);
	assert_int_equal(trace_reader__open(fd, "trace", names, &reader), 0);
	while (trace_reader__next(reader, &event) > 0) {
		if (event->kind == EVENT_SLICE_END)
			assert_int_equal(event->slice.args[0].number,
					 calls[MAX_TID - event->tid]++);
		if (event->kind != EVENT_SAMPLE)
			continue;
		assert_string_equal(event->sample->frames[0].function->text, "make_calls");
		stacks[MAX_TID - event->tid]++;
	}
	for (int i = 0; i < CPUS; i++) {
		assert_int_equal(calls[i], CALLS_PER_CPU);
		assert_int_equal(stacks[i], CALLS_PER_CPU / CALLS_PER_STACK);
	}
	assert_int_equal(totals.syscalls, CPUS * CALLS_PER_CPU);
	assert_int_equal(totals.samples, CPUS * CALLS_PER_CPU / CALLS_PER_STACK);
	trace_reader__close(reader);
	names__destroy(names);
}

static char *collect_busy_host(const char *threads, bool may_relay)
{
	const struct busy_host_shape shape = { 32, 640, 1 << 16, DRAIN_THREADS, 100 };
	struct busy_host *host = busy_host__create(shape);
	AUTO_CLOSE int fd = memfd_create("trace", 0);
	struct trace_header header = { 0 };
	struct trace_reader *reader;
	struct capture_totals totals;
	const struct event *event;
	struct trace_file file;
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	setenv("WEFT_THREADS", threads, true);
	trace_header__describe_host(&header);
	file = trace_file__open(fd, &header, DEFAULT_COMPRESSION);
	totals = busy_host__run(host, may_relay ? file.state : NULL, file.sink);
	trace_file__close(&file);
	assert_int_equal(totals.switches, shape.records / RECORDS_PER_TURN);
	assert_int_equal(totals.syscalls, totals.switches * CALLS_PER_TURN);
	lseek(fd, 0, SEEK_SET);
	assert_int_equal(trace_reader__open(fd, "trace", host->config.stitching.names, &reader), 0);
	while (trace_reader__next(reader, &event) > 0)
		if (event->kind != EVENT_WATERMARK && event->kind != EVENT_END)
			event_text__print(stream, event);
	trace_reader__close(reader);
	busy_host__destroy(host);
	fclose(stream);
	return text;
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* No two events of a thread or a CPU share a time, so this keeps the order that is promised. */
static void sort_ties(char *text, struct line_vector *lines)
{
	for (char *line; (line = strsep(&text, "\n"));)
		assert_int_equal(vector__append(lines, line), 0);
	vector__sort(lines, compare_lines);
}

static void threads_change_no_event(void **state)
{
	AUTO_FREE char *alone = collect_busy_host("0", false);
	AUTO_FREE char *together = collect_busy_host("4", true);
	AUTO_VECTOR struct line_vector expected = { 0 };
	AUTO_VECTOR struct line_vector found = { 0 };

	(void)state;
	assert_non_null(strstr(alone, "/data/part-100.dat"));
	sort_ties(alone, &expected);
	sort_ties(together, &found);
	assert_true(expected.count > 1 << 16);
	assert_int_equal(found.count, expected.count);
	for (size_t i = 0; i < MIN(found.count, expected.count); i++)
		assert_string_equal(found.items[i], expected.items[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_record_reaches_the_file_once_and_in_order),
		cmocka_unit_test(threads_change_no_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
