/* What the report and a comparison make of stacks, from events with known times. */
#include <string.h>

#include "analyser_bench.h"
#include "analysis/comparison.h"
#include "base/clock.h"
#include "base/util.h"

#define MS NS_PER_MS
#define PERIOD (2 * MS)
#define STDLIB "/usr/lib/python3.11/"
#define PACKAGES "/venv/lib/python3.11/site-packages/"

/* Outermost first, as "function@module", "function@file.py:line" or "function@jit", between |. */
static uint32_t parse_stack(struct names *names, const char *text, struct stack_frame *frames)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy, *place;
	uint32_t depth = 0;

	while ((place = strsep(&rest, "|"))) {
		struct stack_frame *frame = &frames[depth++];

		*frame = (struct stack_frame){ .build_id = names__intern(names, "") };
		frame->function = names__intern(names, strsep(&place, "@"));
		frame->language = strcmp(place, "jit") == 0 ? LANGUAGE_JIT : LANGUAGE_NATIVE;
		if (strchr(place, ':')) {
			frame->language = LANGUAGE_PYTHON;
			frame->file = names__intern(names, strsep(&place, ":"));
			frame->line = (uint32_t)strtoul(place, NULL, 10);
		}
		frame->module = names__intern(names, frame->file ? "[python]" : place);
	}
	return depth;
}

static struct bench start(const char *only_phase)
{
	return start_bench(&(struct trace_header){ .options = "--long-block 1000000ns" },
			   only_phase);
}

static void add_stack(struct bench *bench, enum sample_kind kind, uint64_t at_ns, uint64_t ns,
		      const char *stack)
{
	struct stack_frame frames[16];
	struct sample sample = { .pid = TID,
				 .kind = kind,
				 .at_ns = at_ns,
				 .weight_ns = ns,
				 .depth = parse_stack(bench->names, stack, frames),
				 .frames = frames };

	put(bench, (struct event){ at_ns, EVENT_SAMPLE, .tid = TID, .sample = &sample });
}

static void run(struct bench *bench, const char *stack)
{
	add_stack(bench, SAMPLE_RUNNING, bench->now + PERIOD, PERIOD, stack);
}

static void add_phase(struct bench *bench, const char *name, uint64_t begin_ns, uint64_t end_ns)
{
	struct event event = { begin_ns, EVENT_SLICE_BEGIN, .tid = TID,
			       .slice = { .name = names__intern(bench->names, name),
					  .kind = SLICE_PHASE,
					  .lane = 1 } };

	put(bench, event);
	event.ts = end_ns;
	event.kind = EVENT_SLICE_END;
	event.slice.cut_ns = 0;
	put(bench, event);
}

static void block(struct bench *bench, uint64_t ns, struct resource fields)
{
	union resource_space space;
	struct blocking blocking = { .state = STATE_SLEEPING,
				     .wait = WAIT_INPUT,
				     .resource = resource__make(&space, fields, "it") };

	put(bench, (struct event){ 0, EVENT_SWITCH, .tid = TID, .switched.prev = blocking });
	put(bench,
	    (struct event){ bench->now + ns, EVENT_WAKING, .tid = TID, .waking.waker_tid = 9 });
	put(bench, (struct event){ 0, EVENT_SWITCH, .switched.next_tid = TID });
}

/* All zeroes if there is none. */
static struct function_time find(const struct function_table *table, const char *name)
{
	const struct function_time *function;

	idmap__for_each (&table->functions, function)
		if (strcmp(function->frame.function->text, name) == 0)
			return *function;
	return (struct function_time){ 0 };
}

static void the_users_own_code_is_named(void **unused)
{
	static const char *const cases[][2] = {
		{ "save", "main@app|save@app|write@/lib/libc.so.6|vfs_write@[kernel]" },
		{ "deflate", "main@app|deflate@/lib/libz.so.1|memcpy@/lib/libc.so.6" },
		{ "take", "take@app|std::mutex::lock@app|__lll_lock_wait@app" },
		{ "main.poll", "runtime.main@app|main.poll@app|syscall.Read@app" },
		{ "dl_main",
		  "[truncated]@[unknown]|dl_main@/lib/ld-linux.so.2|clear_page@[kernel]" },
		{ "total", "main@python3|total@a.py:3|builtin_sum@python3|_PyLong_Add@python3" },
		{ "total", "total@a.py:3|builtin_sum@python3|<genexpr>@a.py:3" },
		{ "worker_thread", "worker_thread@[kernel]|schedule@[kernel]|__schedule@[kernel]" },
		{ "[unknown]", "main@node|Builtins_JSEntry@node|[unknown]@[unknown]" },
		{ "do_exit", "do_exit@[kernel]|mm_release@[kernel]|futex_wake@[kernel]" },
		{ "embed", "embed@app|Py_Initialize@libpython3.so|malloc@libc.so.6" },
		{ "fit", "fit@a.py:3|dot@" PACKAGES "numpy/x.py:1|dgemm@/venv/libblas.so" },
		{ "take", "take@a.py:3|get@" STDLIB "queue.py:1|futex_wait@[kernel]" },
		{ "check", "<module>@/venv/bin/mypy:8|check@" PACKAGES "mypy/b.py:1|load@" STDLIB
			   "json.py:1" },
		{ "_worker_loop",
		  "main@a.py:9|_bootstrap@" STDLIB "multiprocessing/process.py:1|"
		  "_worker_loop@" PACKAGES "torch/worker.py:1|select@" STDLIB "selectors.py:1" },
		{ "Shop.price", "Shop.price@jit|java.util.HashMap.hash@jit|Interpreter@[jit]|JVM_"
				"Sleep@libjvm.so" },
	};
	struct names *names = names__create();
	struct stack_frame frames[16];

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t depth = parse_stack(names, cases[i][1], frames);

		assert_string_equal(frames[frames__choose(frames, depth)].function->text,
				    cases[i][0]);
	}
	names__destroy(names);
}

static void recursion_counts_once_and_namesakes_apart(void **unused)
{
	AUTO_VECTOR struct function_list list = { 0 };
	struct bench bench = start(NULL);
	const struct function_time *first;
	struct report *report;

	(void)unused;
	run(&bench, "walk@a.py:2|walk@a.py:2|walk@a.py:4");
	run(&bench, "walk@a.py:2|walk@a.py:5|builtin_sum@python3");
	run(&bench, "walk@a.py:5|builtin_sum@python3|page_fault@[kernel]");
	run(&bench, "walk@b.py:1");
	add_stack(&bench, SAMPLE_WAKING, bench.now, 50 * MS, "walk@b.py:1");
	report = finish(&bench);
	assert_int_equal(function_table__list(&report->profile.functions, RUNNING_FUNCTIONS, &list),
			 0);
	assert_int_equal(list.count, 2);
	first = list.items[0];
	assert_true(first->total_ns == 3 * PERIOD && first->own_ns == 3 * PERIOD);
	assert_int_equal(first->self_ns, PERIOD);
	assert_string_equal(function_time__callee(first)->text, "builtin_sum");
	assert_int_equal(function_time__at(first, FACET_LINE).line, 5);
	assert_true(list.items[1]->total_ns == PERIOD && !list.items[1]->blocked_ns);
	report__destroy(report);
}

/* Each round has 3 ms of `load`, and then 5 ms of `train`. All stacks come after the last. */
static struct report *report_on_rounds(const char *only_phase, uint64_t rounds)
{
	struct bench bench = start(only_phase);

	for (uint64_t at = 0; at < rounds * 10 * MS; at += 10 * MS) {
		add_phase(&bench, "load", at + MS, at + 4 * MS);
		add_phase(&bench, "train", at + 4 * MS, at + 9 * MS);
	}
	for (uint64_t at = 0; at < rounds * 10 * MS; at += 10 * MS) {
		add_stack(&bench, SAMPLE_RUNNING, at, PERIOD, "between@app");
		add_stack(&bench, SAMPLE_RUNNING, at + MS, PERIOD, "read@app");
		add_stack(&bench, SAMPLE_RUNNING, at + 4 * MS, PERIOD, "fit@app");
	}
	add_stack(&bench, SAMPLE_BLOCKED, 3 * MS, 22 * MS, "nap@app");
	return finish(&bench);
}

static void late_stacks_go_to_the_phases_of_their_own_time(void **unused)
{
	const uint64_t rounds = 5000;
	struct report *report = report_on_rounds(NULL, rounds);
	const struct name *load = names__find(report->names, "load");
	const struct name *train = names__find(report->names, "train");
	const struct profile *profile = &report->profile;

	(void)unused;
	assert_int_equal(profile->functions.running_ns, 3 * rounds * PERIOD);
	assert_int_equal(profile__of_name(profile, load)->running_ns, rounds * PERIOD);
	assert_int_equal(find(profile__of_name(profile, load), "read").own_ns, rounds * PERIOD);
	assert_int_equal(find(profile__of_name(profile, train), "fit").own_ns, rounds * PERIOD);
	assert_int_equal(find(profile__of_name(profile, load), "nap").blocked_ns, 7 * MS);
	assert_int_equal(find(profile__of_name(profile, train), "nap").blocked_ns, 11 * MS);
	assert_int_equal(find(profile__of_phase(profile, 0, load, 0), "nap").blocked_ns, MS);
	assert_int_equal(find(profile__of_phase(profile, 0, train, 2), "nap").blocked_ns, MS);
	assert_int_equal(find(profile__of_phase(profile, 0, train, 2), "fit").own_ns, PERIOD);
	assert_null(profile__of_phase(profile, 0, train, rounds - 1));
	report__destroy(report);

	report = report_on_rounds("load", rounds);
	assert_int_equal(report->profile.functions.running_ns, rounds * PERIOD);
	assert_int_equal(report->profile.running_stacks.nodes.items->total_ns, rounds * PERIOD);
	assert_int_equal(report->profile.blocked_stacks.nodes.items->total_ns, 7 * MS);
	report__destroy(report);
}

static void idle_blocks_come_last_however_late_their_stacks(void **unused)
{
	static const char *const order[] = { "fetch", "main", "serve" };
	AUTO_VECTOR struct function_list list = { 0 };
	struct bench bench = start(NULL);
	struct report *report;

	(void)unused;
	for (int i = 0; i < 100; i++) {
		block(&bench, 7 * MS,
		      (struct resource){ .kind = RESOURCE_SOCKET, .brings_work = true });
		block(&bench, 2 * MS, (struct resource){ .kind = RESOURCE_CHILD });
		block(&bench, MS, (struct resource){ .kind = RESOURCE_FILE });
	}
	put(&bench, (struct event){ 0, EVENT_THREAD_END, .tid = TID });
	for (uint64_t at = 0; at < 1000 * MS; at += 10 * MS) {
		add_stack(&bench, SAMPLE_BLOCKED, at, 7 * MS, "serve@app|__schedule@[kernel]");
		add_stack(&bench, SAMPLE_BLOCKED, at + 7 * MS, 2 * MS,
			  "main@app|__schedule@[kernel]");
		add_stack(&bench, SAMPLE_BLOCKED, at + 9 * MS, MS, "fetch@app|__schedule@[kernel]");
	}
	report = finish(&bench);
	assert_int_equal(function_table__list(&report->profile.functions, BLOCKED_FUNCTIONS, &list),
			 0);
	assert_int_equal(list.count, ARRAY_SIZE(order));
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		assert_string_equal(list.items[i]->frame.function->text, order[i]);
	assert_string_equal(function_time__wait(list.items[0]), "file");
	assert_int_equal(list.items[2]->own_idle_ns, 700 * MS);
	report__destroy(report);
}

static void a_full_table_keeps_the_heavy_functions(void **unused)
{
	struct bench bench = start(NULL);
	struct report *report;
	const struct call_node *nodes, *last;
	uint64_t children_ns = 0;
	char stack[32];

	(void)unused;
	for (int i = 0; i < 2 * MAX_FUNCTIONS; i++) {
		snprintf(stack, sizeof(stack), "main@app|f%d@app", i);
		run(&bench, stack);
	}
	run(&bench, "late@app");
	run(&bench, "late@app");
	report = finish(&bench);
	assert_true(report->profile.functions.functions.count <= MAX_FUNCTIONS);
	assert_true(report->profile.functions.dropped_count > 0);
	assert_int_equal(find(&report->profile.functions, "main").total_ns,
			 2 * PERIOD * MAX_FUNCTIONS);
	last = vector__last(&report->profile.running_stacks.nodes);
	assert_string_equal(last->frame.function->text, "late");
	assert_int_equal(last->total_ns, 2 * PERIOD);
	/* No sample ended in main, so its time is all in its children or known to be dropped. */
	nodes = report->profile.running_stacks.nodes.items;
	assert_string_equal(nodes[2].frame.function->text, "main");
	for (const struct call_node *node = nodes; node <= last; node++)
		children_ns += node->parent == 2 ? node->total_ns : 0;
	assert_true(nodes[2].dropped_ns > 0);
	assert_int_equal(children_ns + nodes[2].dropped_ns, nodes[2].total_ns);
	report__destroy(report);
}

/* One function runs at a stretch. Many others take turns too fast to see, so samples fall by
 * chance. */
static void compare(struct comparison *comparison, uint64_t *random, const int samples[SIDES])
{
	char stack[64];

	for (int number = 0; number < 10; number++) {
		struct bench bench = start(NULL);
		int side = number % SIDES;
		struct report *report;

		snprintf(stack, sizeof(stack), "main@/%d/app%d|parse@/%d/app%d", number, side,
			 number, side);
		for (uint32_t i = samples[side] + random_below(random, 3); i > 0; i--)
			run(&bench, stack);
		for (int i = 0; i < 500; i++) {
			snprintf(stack, sizeof(stack), "f%u@libx.so", random_below(random, 40));
			run(&bench, stack);
		}
		report = finish(&bench);
		assert_int_equal(comparison__add(comparison, side, report), 0);
		report__destroy(report);
	}
	assert_int_equal(comparison__finish(comparison), 0);
}

static void a_dearer_function_is_found_and_chance_is_not(void **unused)
{
	uint64_t random = 1;

	(void)unused;
	for (int trial = 0; trial < 30; trial++) {
		CLEANUP(comparison__free) struct comparison same = { 0 }, dearer = { 0 };

		compare(&same, &random, (int[]){ 100, 100 });
		assert_true(same.functions.count > 40 && same.functions.items->weight == 0);
		compare(&dearer, &random, (int[]){ 100, 115 });
		assert_string_equal(dearer.functions.items->frame.function->text, "parse");
		assert_int_equal(function_change__main(dearer.functions.items)->verdict,
				 VERDICT_SLOWER);
		assert_true(dearer.functions.items[2].weight == 0);
	}
}

static void a_change_shows_on_a_machine_of_varying_speed(void **unused)
{
	static const int percents[SIDES][5] = { { 90, 95, 100, 105, 110 },
						{ 91, 96, 101, 104, 109 } };
	CLEANUP(comparison__free) struct comparison comparison = { 0 };

	(void)unused;
	for (int number = 0; number < 10; number++) {
		int side = number % SIDES, percent = percents[side][number / SIDES];
		struct bench bench = start(NULL);
		struct report *report;

		for (int i = 0; i < percent * (side == SIDE_NEW ? 345 : 300) / 100; i++)
			run(&bench, "parse@app");
		for (int i = 0; i < percent * 2; i++)
			run(&bench, "sort@a.py:1|load@" STDLIB "json.py:1");
		/* Only on one side is `load` ever the function to name. */
		if (side == SIDE_NEW)
			run(&bench, "load@" STDLIB "json.py:1");
		report = finish(&bench);
		assert_int_equal(comparison__add(&comparison, side, report), 0);
		report__destroy(report);
	}
	assert_int_equal(comparison__finish(&comparison), 0);
	assert_string_equal(comparison.functions.items->frame.function->text, "parse");
	assert_true(comparison.functions.items[0].weight > 0 &&
		    comparison.functions.items[1].weight == 0);
}

static void a_culprit_comes_before_whoever_waits_for_it(void **unused)
{
	CLEANUP(comparison__free) struct comparison comparison = { 0 };

	(void)unused;
	for (int number = 0; number < 10; number++) {
		int side = number % SIDES, samples = (side == SIDE_NEW ? 300 : 200) + number;
		struct bench bench = start(NULL);
		struct report *report;

		for (int i = 0; i < samples; i++)
			run(&bench, "rebuild@app");
		add_stack(&bench, SAMPLE_BLOCKED, bench.now - samples * PERIOD,
			  (samples + (side == SIDE_NEW ? 0 : -20)) * PERIOD, "request@app");
		report = finish(&bench);
		assert_int_equal(comparison__add(&comparison, side, report), 0);
		report__destroy(report);
	}
	assert_int_equal(comparison__finish(&comparison), 0);
	assert_string_equal(comparison.functions.items[0].frame.function->text, "rebuild");
	assert_string_equal(comparison.functions.items[1].frame.function->text, "request");
	assert_true(comparison.functions.items[1].weight > 0);
	assert_null(function_changes__suspect(&comparison.functions));
}

static void a_noisy_culprit_is_named_beside_the_line_that_waits(void **unused)
{
	static const int samples[SIDES][5] = { { 200, 200, 200, 200, 200 },
					       { 220, 260, 300, 340, 380 } };
	CLEANUP(comparison__free) struct comparison comparison = { 0 };

	(void)unused;
	for (int number = 0; number < 10; number++) {
		int side = number % SIDES;
		struct bench bench = start(NULL);
		struct report *report;

		run(&bench, "main@job.py:1");
		for (int i = 0; i < samples[side][number / SIDES]; i++)
			run(&bench, "score@job.py:5");
		add_stack(&bench, SAMPLE_BLOCKED, PERIOD, (side == SIDE_NEW ? 200 : 100) * PERIOD,
			  "main@job.py:11");
		report = finish(&bench);
		assert_int_equal(comparison__add(&comparison, side, report), 0);
		report__destroy(report);
	}
	assert_int_equal(comparison__finish(&comparison), 0);
	assert_string_equal(comparison.functions.items->frame.function->text, "main");
	assert_int_equal(comparison.functions.items->frame.line, 11);
	assert_int_equal(function_changes__suspect(&comparison.functions)->frame.line, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_users_own_code_is_named),
		cmocka_unit_test(a_culprit_comes_before_whoever_waits_for_it),
		cmocka_unit_test(a_noisy_culprit_is_named_beside_the_line_that_waits),
		cmocka_unit_test(recursion_counts_once_and_namesakes_apart),
		cmocka_unit_test(late_stacks_go_to_the_phases_of_their_own_time),
		cmocka_unit_test(idle_blocks_come_last_however_late_their_stacks),
		cmocka_unit_test(a_full_table_keeps_the_heavy_functions),
		cmocka_unit_test(a_dearer_function_is_found_and_chance_is_not),
		cmocka_unit_test(a_change_shows_on_a_machine_of_varying_speed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
