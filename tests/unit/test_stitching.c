/* Whatever a random machine does, the events keep the model's promises and miss no call. */
#include <string.h>

#include "fake_kernel.h"
#include "unit.h"

#define SEEDS 150
#define TID_LIMIT 64

struct checked_thread {
	bool alive, in_call;
	uint32_t pid, open_spans;
	int open_of_sources;
	uint64_t start_ns, slice_ts;
};

struct checker {
	bool lossy, late_begins;
	uint64_t last_ts, watermark, calls, call_digest, threads, lost_calls, late;
	bool processes[TID_LIMIT], in_gap[FAKE_CPUS];
	struct checked_thread by_tid[TID_LIMIT];
	uint32_t running[FAKE_CPUS];
	int open_on_lanes[SLICE_KINDS], open_of_sources[OWNER_KINDS];
};

static bool is_running(const struct checker *checker, uint32_t tid)
{
	for (int cpu = 0; cpu < FAKE_CPUS; cpu++)
		if (checker->running[cpu] == tid)
			return true;
	return false;
}

static void check_time(struct checker *checker, const struct event *event)
{
	assert_true(event->ts + (event->kind == EVENT_WATERMARK) > checker->watermark);
	if (event->kind == EVENT_WATERMARK) {
		checker->watermark = event->ts;
	} else if (event->ts >= checker->last_ts) {
		checker->last_ts = event->ts;
	} else {
		assert_true(checker->late_begins && event->kind == EVENT_SLICE_BEGIN);
		checker->late++;
	}
}

static void check_switch(struct checker *checker, const struct event *event)
{
	uint32_t next = event->switched.next_tid;

	assert_int_equal(event->tid, checker->running[event->cpu]);
	checker->running[event->cpu] = 0;
	if (next)
		assert_true(checker->by_tid[next].alive && !is_running(checker, next));
	if (!checker->lossy)
		assert_int_not_equal(event->switched.prev.state, STATE_UNKNOWN);
	checker->running[event->cpu] = next;
}

static void check_slice(struct checker *checker, const struct event *event)
{
	struct checked_thread *thread = &checker->by_tid[event->tid];
	bool begins = event->kind == EVENT_SLICE_BEGIN;
	uint64_t ts = !begins && event->slice.cut_ns ? event->slice.cut_ns : event->ts;

	if (event->slice.lane) {
		checker->open_on_lanes[slice_kind__lanes(event->slice.kind)] += begins ? 1 : -1;
		assert_true(checker->open_on_lanes[slice_kind__lanes(event->slice.kind)] >= 0);
		return;
	}
	assert_true(thread->alive);
	assert_true(begins ? !thread->in_call : thread->in_call || thread->open_spans);
	assert_true(ts >= thread->slice_ts && ts <= event->ts);
	thread->slice_ts = ts;
	if (begins ? event->slice.kind != SLICE_SYSCALL : !thread->in_call)
		thread->open_spans += begins ? 1 : -1;
	thread->in_call = begins && event->slice.kind == SLICE_SYSCALL;
	if (thread->in_call) {
		checker->calls++;
		checker->call_digest += fake_call_digest(event->tid, thread->start_ns);
	}
}

static void check_source(struct checker *checker, const struct event *event)
{
	const struct source_event *source = event->source;
	int *open = source->owner == OWNER_THREAD ? &checker->by_tid[event->tid].open_of_sources
						  : &checker->open_of_sources[source->owner];

	assert_true(source->owner != OWNER_THREAD || checker->by_tid[event->tid].alive);
	if (source->type == SOURCE_BEGIN)
		++*open;
	if (source->type == SOURCE_END)
		assert_true(--*open >= 0);
	/* A field of the end is unknown if no end was seen. */
	for (uint8_t i = 0; i + 1 < source->arg_count; i++)
		assert_true(source->args[source->arg_count - 1].key !=
				    &known_names[NAME_UNFINISHED] ||
			    strcmp(source->args[i].key->text, "error") != 0);
	for (uint8_t i = 0; i < source->arg_count && !checker->lossy; i++)
		assert_true(source->args[i].type != ARG_TEXT ||
			    strcmp(source->args[i].text, "events lost") != 0);
}

static void check_thread(struct checker *checker, const struct event *event)
{
	struct checked_thread *thread = &checker->by_tid[event->tid];

	assert_true(checker->processes[event->thread->pid]);
	if (thread->alive) {
		assert_int_equal(thread->start_ns, event->thread->start_ns);
		return;
	}
	*thread = (struct checked_thread){ .alive = true,
					   .pid = event->thread->pid,
					   .start_ns = event->thread->start_ns,
					   .slice_ts = event->ts };
	checker->threads++;
}

static void check_thread_end(struct checker *checker, uint32_t tid)
{
	struct checked_thread *thread = &checker->by_tid[tid];
	bool process_lives = false;

	assert_true(thread->alive && !thread->in_call && !thread->open_spans &&
		    !thread->open_of_sources && !is_running(checker, tid));
	thread->alive = false;
	for (int other = 0; other < TID_LIMIT; other++)
		process_lives |=
			checker->by_tid[other].alive && checker->by_tid[other].pid == thread->pid;
	if (tid == thread->pid)
		assert_false(process_lives);
	checker->processes[thread->pid] = process_lives;
}

static int check(void *context, const struct event *event)
{
	struct checker *checker = context;

	check_time(checker, event);
	switch (event->kind) {
	case EVENT_SWITCH:
		check_switch(checker, event);
		break;
	case EVENT_WAKING:
	case EVENT_THREAD_STATE:
	case EVENT_WAIT:
		assert_true(checker->by_tid[event->tid].alive);
		break;
	case EVENT_FORK:
		assert_false(checker->by_tid[event->tid].alive);
		break;
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
		check_slice(checker, event);
		break;
	case EVENT_PROCESS:
		checker->processes[event->tid] = true;
		break;
	case EVENT_THREAD:
		check_thread(checker, event);
		break;
	case EVENT_THREAD_END:
		check_thread_end(checker, event->tid);
		break;
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
		assert_true(checker->in_gap[event->cpu] == (event->kind == EVENT_GAP_END));
		checker->in_gap[event->cpu] ^= true;
		checker->lost_calls +=
			event->kind == EVENT_GAP_END ? event->lost[LOSS_SYSCALLS] : 0;
		break;
	case EVENT_SOURCE:
		check_source(checker, event);
		break;
	case EVENT_INSTANT:
	case EVENT_COUNTER:
	case EVENT_SAMPLE:
	case EVENT_METRICS:
	case EVENT_OMISSION:
	case EVENT_CLOCKS:
	case EVENT_APP_TRACK:
	case EVENT_APP:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return 0;
}

static struct fake_truth run(struct fake_options options, struct checker *checker)
{
	struct names *names = names__create();
	struct fake_truth truth;

	*checker =
		(struct checker){ .lossy = options.lossy, .late_begins = options.min_duration_ns };
	options.steps = 4000;
	truth = fake_kernel__run(&options, names, (struct sink){ check, checker });
	names__destroy(names);
	assert_int_equal(truth.left_in_stitcher, 0);
	assert_int_equal(checker->open_on_lanes[SLICE_FUNCTION], 0);
	assert_int_equal(truth.totals.syscalls, checker->calls);
	if (!options.lossy)
		assert_int_equal(truth.totals.omitted[OMITTED_HIDDEN_SWITCHES],
				 truth.hidden_switches);
	return truth;
}

static void every_call_lands_on_its_own_thread(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct checker checker;
		struct fake_truth truth = run((struct fake_options){ .seed = seed }, &checker);

		assert_true(truth.syscalls > 100 && truth.threads > 30);
		assert_int_equal(checker.calls, truth.syscalls);
		assert_int_equal(checker.call_digest, truth.call_digest);
		assert_int_equal(checker.threads, truth.threads);
	}
}

static void recorded_plus_lost_equals_issued(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct checker checker;
		struct fake_truth truth =
			run((struct fake_options){ .seed = seed, .lossy = true }, &checker);

		assert_true(checker.lost_calls > 0);
		assert_int_equal(checker.calls + checker.lost_calls, truth.syscalls);
		assert_int_equal(truth.totals.lost[LOSS_SYSCALLS], checker.lost_calls);
	}
}

static void held_calls_begin_late_but_after_the_watermark(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct checker checker;
		struct fake_truth truth = run(
			(struct fake_options){ .seed = seed, .min_duration_ns = 2000 }, &checker);

		assert_true(checker.late > 0);
		assert_int_equal(checker.calls, truth.syscalls);
		assert_int_equal(checker.call_digest, truth.call_digest);
		run((struct fake_options){ .seed = seed, .lossy = true, .min_duration_ns = 2000 },
		    &checker);
	}
}

static void switches_that_the_kernel_hides_are_counted(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct fake_options options = { .seed = seed, .hides_switches = true };
		struct checker checker;

		assert_true(run(options, &checker).hidden_switches > 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_call_lands_on_its_own_thread),
		cmocka_unit_test(recorded_plus_lost_equals_issued),
		cmocka_unit_test(held_calls_begin_late_but_after_the_watermark),
		cmocka_unit_test(switches_that_the_kernel_hides_are_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
