/* The model's state, the tee, and the ties that the writer breaks. */
#include <errno.h>

#include "fake_kernel.h"
#include "formats/perfetto/write/ties.h"
#include "model/moment.h"
#include "model/tee.h"
#include "unit.h"

#define PID 10
#define OTHER_TID 11

static void follow(struct state *state, struct event event)
{
	assert_int_equal(state__follow(state, &event), 0);
}

static struct event process_event(uint64_t ts)
{
	static const char *const argv[] = { "app" };
	static const struct process_info process = { .argc = 1, .argv = argv };

	return (struct event){ ts, EVENT_PROCESS, .tid = PID, .process = &process };
}

static struct event thread_event(uint64_t ts, uint32_t tid)
{
	static const struct thread_info thread = { .traced = true, .pid = PID, .name = "app" };

	return (struct event){ ts, EVENT_THREAD, .tid = tid, .thread = &thread };
}

static struct event slice_event(uint64_t ts, enum event_kind kind, uint32_t tid)
{
	return (struct event){ ts, kind, .tid = tid };
}

static void each_consumer_has_a_slot_that_goes_with_the_task(void **unused)
{
	const struct slot_sizes sizes = { .process = 1, .thread = sizeof(int) };
	AUTO_STATE state = state__create(2);
	struct state_slot first = state__claim(state, sizes, SLICES_IGNORED);
	struct state_slot second = state__claim(state, sizes, SLICES_IGNORED);

	(void)unused;
	follow(state, process_event(1));
	follow(state, thread_event(1, PID));
	follow(state, thread_event(1, OTHER_TID));
	assert_null(state__thread(state, 1, PID));
	*(int *)slot_of(state__thread(state, 0, PID), first.thread) = -1;
	assert_int_equal(*(int *)slot_of(state__thread(state, 0, PID), second.thread), 0);

	follow(state, (struct event){ 2, EVENT_THREAD_END, .tid = OTHER_TID });
	assert_null(state->ended_process);
	follow(state, (struct event){ 3, EVENT_THREAD_END, .tid = PID });
	assert_null(state__thread(state, 0, PID));
	assert_null(state__process(state, 0, PID));
	assert_memory_equal(slot_of(state->ended_thread, first.thread), &(int){ -1 }, sizeof(int));
	assert_string_equal(state->ended_process ? state->ended_process->info.argv[0] : "", "app");

	follow(state, thread_event(4, PID));
	assert_null(state->ended_thread);
	assert_int_equal(*(int *)slot_of(state__thread(state, 0, PID), first.thread), 0);
}

static void open_slices_keep_their_arguments_while_the_stack_grows(void **unused)
{
	AUTO_STATE state = state__create(1);
	struct event begin = slice_event(1, EVENT_SLICE_BEGIN, PID);
	const struct slice_stack *stack;
	char text[16];
	struct arg arg = arg__text(NAME_PATH, text);

	(void)unused;
	state__claim(state, (struct slot_sizes){ .slice = 3 }, SLICES_WITH_ARGS);
	begin.slice.args = &arg;
	begin.slice.arg_count = 1;
	for (int depth = 0; depth < 200; depth++) {
		snprintf(text, sizeof(text), "%d", depth);
		follow(state, begin);
	}
	follow(state, slice_event(2, EVENT_SLICE_END, PID));
	stack = &state__thread(state, 0, PID)->stack;
	assert_int_equal(stack->depth, 199);
	assert_string_equal(slice_stack__begin(stack, state->slice).slice.args->text, "199");
	assert_string_equal(
		slice_stack__begin(stack, state__slice_at(state, stack, 7)).slice.args->text, "7");
	follow(state, slice_event(3, EVENT_SLICE_END, OTHER_TID));
	assert_null(state->slice);
}

static int ignore(void *context, const struct event *event)
{
	(void)context;
	(void)event;
	return 0;
}

static void nothing_is_kept_of_a_task_that_has_ended(void **unused)
{
	(void)unused;
	for (uint64_t seed = 0; seed < 20; seed++) {
		AUTO_STATE state = state__create(1);
		struct names *names = names__create();
		const struct live_track *track;

		state__claim(state, (struct slot_sizes){ 0 }, SLICES_WITH_ARGS);
		fake_kernel__run(
			&(struct fake_options){ .seed = seed, .steps = 4000, .lossy = seed & 1 },
			names, state__sink(state, (struct sink){ ignore, NULL }));
		assert_int_equal(state->hosts->threads_by_tid.count, 0);
		assert_int_equal(state->hosts->processes_by_pid.count, 0);
		TAILQ_FOREACH (track, &state->hosts->tracks, link)
			assert_true(!track->is_lane || track->stack.depth);
		names__destroy(names);
	}
}

static int count_down(void *left, const struct event *event)
{
	(void)event;
	return --*(int *)left < 0 ? -EIO : 0;
}

static void a_tee_stops_at_the_first_error(void **unused)
{
	int first = 2, second = 5;
	struct tee tee;
	struct sink sink = tee__sink(&tee, (struct sink){ count_down, &first },
				     (struct sink){ count_down, &second });

	(void)unused;
	assert_int_equal(sink__put(&sink, &(struct event){ 0 }), 0);
	assert_int_equal(sink__put(&sink, &(struct event){ 0 }), 0);
	assert_int_equal(sink__put(&sink, &(struct event){ 0 }), -EIO);
	assert_int_equal(second, 3);
}

static struct event switch_event(uint64_t ts, uint16_t cpu, uint32_t from, uint32_t to)
{
	return (struct event){ ts, EVENT_SWITCH, cpu, from, .switched.next_tid = to };
}

static struct event cut_end(uint64_t ts, uint32_t tid, uint64_t cut_ns)
{
	return (struct event){ ts, EVENT_SLICE_END, .tid = tid, .slice.cut_ns = cut_ns };
}

static void a_tie_moves_only_what_shares_a_track(void **unused)
{
	const struct {
		struct event event;
		uint64_t shown_at;
	} steps[] = {
		{ { 100, EVENT_FORK, .tid = PID }, 100 },
		{ process_event(100), 101 },
		{ thread_event(100, PID), 101 },
		{ slice_event(100, EVENT_SLICE_BEGIN, PID), 102 },
		{ switch_event(100, 0, 0, PID), 102 },
		{ switch_event(100, 1, 0, 0), 100 },
		{ thread_event(200, OTHER_TID), 200 },
		/* The thread moves to another CPU. */
		{ switch_event(300, 0, PID, 0), 300 },
		{ switch_event(300, 1, 0, PID), 301 },
		{ switch_event(300, 2, 0, OTHER_TID), 300 },
		/* Two late begins, and their ends at one cut. */
		{ slice_event(250, EVENT_SLICE_BEGIN, OTHER_TID), 250 },
		{ slice_event(250, EVENT_SLICE_BEGIN, OTHER_TID), 251 },
		{ cut_end(400, OTHER_TID, 250), 252 },
		{ cut_end(400, OTHER_TID, 250), 253 },
		/* It was cut before the piece that holds its begin. */
		{ cut_end(400, PID, 50), 50 },
		{ { 400, EVENT_THREAD_END, .tid = OTHER_TID }, 401 },
	};
	AUTO_STATE state = state__create(1);
	struct ties ties = ties__init(state, ties__claim(state));

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		const struct event *event = &steps[i].event;

		follow(state, *event);
		assert_int_equal(event__moment(ties__break(&ties, event)), steps[i].shown_at);
	}
	ties__free(&ties);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_consumer_has_a_slot_that_goes_with_the_task),
		cmocka_unit_test(open_slices_keep_their_arguments_while_the_stack_grows),
		cmocka_unit_test(nothing_is_kept_of_a_task_that_has_ended),
		cmocka_unit_test(a_tee_stops_at_the_first_error),
		cmocka_unit_test(a_tie_moves_only_what_shares_a_track),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
