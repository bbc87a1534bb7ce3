/* The streaming walk against a plain one, which keeps every stretch of every thread in memory. */
#include "analysis/path/askers.h"
#include "analysis/path/builder.h"
#include "analysis/path/explanation.h"
#include "base/text.h"
#include "unit.h"

#define MAX_THREADS 12
#define LOCKS 3
#define UNTRACED_TID 99
#define MAX_SPANS 4000

enum doing {
	RUNS,
	IS_RUNNABLE,
	SLEEPS,
	AWAITS_STRANGER,
	AWAITS_CONDITION,
	AWAITS_REPLY,
	AWAITS_ROOM,
	AWAITS_LOCK, /* and the next ones, one for each lock */
	DOINGS = AWAITS_LOCK + LOCKS,
};

struct stretch {
	uint64_t start_ns, end_ns;
	enum doing doing;
	uint32_t waker;
	uint64_t asked_ns; /* of a reply that was due while another was awaited; or 0 */
};

DEFINE_VECTOR(stretches, struct stretch);

struct piece {
	uint64_t start_ns, end_ns;
	uint32_t tid;
	enum part part;
};

DEFINE_VECTOR(pieces, struct piece);

struct world {
	uint64_t seed, now;
	struct sink sink;
	const struct name *span_name;
	uint32_t count;
	struct {
		struct stretches past; /* whose last one goes on */
		uint32_t parent;
		bool is_in_span;
		struct askers askers;
		uint64_t replied_ns;
	} threads[MAX_THREADS + 1];
	struct stretches releases[LOCKS];
	struct pieces expected; /* the latest first */
	size_t span_count;
};

static enum part part_of(enum doing doing)
{
	static const enum part parts[] = { PART_RUNNING, PART_RUNNABLE, PART_SLEEP, PART_INPUT,
					   PART_LOCK,	 PART_INPUT,	PART_OUTPUT };

	return doing >= AWAITS_LOCK ? PART_LOCK : parts[doing];
}

static void put(struct world *world, struct event event)
{
	event.ts = world->now;
	assert_int_equal(sink__put(&world->sink, &event), 0);
}

static void begin(struct world *world, uint32_t tid, enum doing doing)
{
	struct stretches *past = &world->threads[tid].past;

	if (past->count)
		vector__last(past)->end_ns = world->now;
	assert_int_equal(
		vector__append(past, (struct stretch){ world->now, UINT64_MAX, doing, 0, 0 }), 0);
}

static enum doing doing_of(const struct world *world, uint32_t tid)
{
	return vector__last(&world->threads[tid].past)->doing;
}

static void describe(struct world *world, uint32_t tid, bool traced)
{
	struct thread_info info = { .traced = traced, .pid = 1, .name = "thread" };

	put(world, (struct event){ .kind = EVENT_THREAD, .tid = tid, .thread = &info });
}

static void run(struct world *world, uint32_t tid)
{
	put(world, (struct event){ .kind = EVENT_SWITCH,
				   .cpu = (uint16_t)tid,
				   .switched = { .next_tid = tid, .prev.state = STATE_UNKNOWN } });
	begin(world, tid, RUNS);
}

static void leave_cpu(struct world *world, uint32_t tid, enum doing doing)
{
	static const uint8_t kinds[] = { [SLEEPS] = RESOURCE_TIMER,
					 [AWAITS_STRANGER] = RESOURCE_PIPE,
					 [AWAITS_CONDITION] = RESOURCE_CONDITION,
					 [AWAITS_REPLY] = RESOURCE_SOCKET,
					 [AWAITS_ROOM] = RESOURCE_PIPE,
					 [AWAITS_LOCK] = RESOURCE_MUTEX };
	static const uint8_t waits[PARTS] = { [PART_INPUT] = WAIT_INPUT,
					      [PART_OUTPUT] = WAIT_OUTPUT,
					      [PART_LOCK] = WAIT_LOCK,
					      [PART_SLEEP] = WAIT_SLEEP };
	struct blocking blocking = { .state = STATE_PREEMPTED };
	char name[] = { (char)('a' + doing), '\0' };
	union resource_space space;

	if (doing != IS_RUNNABLE)
		blocking = (struct blocking){
			.state = STATE_SLEEPING,
			.wait = waits[part_of(doing)],
			.resource = resource__make(
				&space, (struct resource){ .kind = kinds[MIN(doing, AWAITS_LOCK)] },
				name),
		};
	put(world, (struct event){ .kind = EVENT_SWITCH,
				   .cpu = (uint16_t)tid,
				   .tid = tid,
				   .switched.prev = blocking });
	begin(world, tid, doing);
}

static void note_request(struct world *world, uint32_t tid, struct stretch *wait)
{
	struct askers *theirs = &world->threads[wait->waker].askers;
	uint64_t asked_ns = askers__when(theirs, tid);

	if (wait->doing == AWAITS_CONDITION)
		world->threads[tid].askers = askers__pass_on(theirs, wait->waker, world->now);
	if (wait->doing != AWAITS_REPLY)
		return;
	if (asked_ns)
		*theirs = (struct askers){ 0 };
	if (asked_ns < world->threads[tid].replied_ns)
		wait->asked_ns = asked_ns;
	world->threads[tid].replied_ns = world->now;
}

static void wake(struct world *world, uint32_t tid, uint32_t waker)
{
	struct stretch *wait = vector__last(&world->threads[tid].past);
	struct event event = { .kind = EVENT_WAKING, .tid = tid, .waking.waker_tid = waker };

	if (wait->doing == SLEEPS) {
		event.waking.context = WAKE_BY_HARDIRQ;
		event.waking.cause = CAUSE_TIMER;
	} else if (wait->doing == AWAITS_STRANGER) {
		event.waking.waker_tid = UNTRACED_TID;
	} else if (doing_of(world, waker) != RUNS) {
		return;
	}
	wait->waker = waker;
	note_request(world, tid, wait);
	if (wait->doing >= AWAITS_LOCK)
		assert_int_equal(
			vector__append(&world->releases[wait->doing - AWAITS_LOCK],
				       (struct stretch){ world->now, world->now, RUNS, waker, 0 }),
			0);
	put(world, event);
	begin(world, tid, IS_RUNNABLE);
}

static void start_thread(struct world *world, uint32_t parent)
{
	uint32_t tid = ++world->count;

	put(world, (struct event){ .kind = EVENT_FORK, .tid = tid, .fork = { parent, true } });
	describe(world, tid, true);
	world->threads[tid].parent = parent;
	world->threads[tid].askers =
		askers__pass_on(&world->threads[parent].askers, parent, world->now);
	begin(world, tid, IS_RUNNABLE);
}

static void toggle_span(struct world *world, uint32_t tid)
{
	bool *is_open = &world->threads[tid].is_in_span;

	world->span_count += !*is_open;
	put(world, (struct event){ .kind = *is_open ? EVENT_SLICE_END : EVENT_SLICE_BEGIN,
				   .tid = tid,
				   .slice = { .name = *is_open ? NULL : world->span_name,
					      .kind = SLICE_MARK } });
	*is_open = !*is_open;
}

/* The first thread waits for no other, so that one is always left to wake the rest. */
static void take_step(struct world *world)
{
	uint32_t tid = 1 + random_below(&world->seed, world->count);
	uint32_t choice = random_below(&world->seed, 100);

	world->now += 1 + random_below(&world->seed, 5000);
	if (doing_of(world, tid) == IS_RUNNABLE)
		run(world, tid);
	else if (doing_of(world, tid) != RUNS)
		wake(world, tid, 1 + random_below(&world->seed, world->count));
	else if (choice < 5 && world->count < MAX_THREADS)
		start_thread(world, tid);
	else if (choice < 15 && (world->span_count < MAX_SPANS || world->threads[tid].is_in_span))
		toggle_span(world, tid);
	else
		leave_cpu(world, tid,
			  1 + random_below(&world->seed, tid == 1 ? AWAITS_STRANGER : DOINGS - 1));
}

/* How many begin before this time. */
static size_t count_before(const struct stretches *stretches, uint64_t ts)
{
	size_t low = 0, high = stretches->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (stretches->items[middle].start_ns < ts)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_piece(struct pieces *pieces, struct piece piece)
{
	struct piece *later = pieces->count ? vector__last(pieces) : NULL;

	if (later && later->tid == piece.tid && later->part == piece.part)
		later->start_ns = piece.start_ns;
	else
		assert_int_equal(vector__append(pieces, piece), 0);
}

/* NOLINTBEGIN(misc-no-recursion): the definition is recursive, and this is to be plain. */
static void explain(struct world *world, uint32_t tid, uint64_t from_ns, uint64_t to_ns);

static void explain_holders(struct world *world, const struct stretches *releases, uint64_t from_ns,
			    uint64_t to_ns)
{
	for (size_t next = count_before(releases, to_ns); to_ns > from_ns; next--) {
		uint64_t since = MAX(from_ns, next ? releases->items[next - 1].start_ns : 0);

		explain(world, releases->items[next].waker, since, to_ns);
		to_ns = since;
	}
}

static void explain(struct world *world, uint32_t tid, uint64_t from_ns, uint64_t to_ns)
{
	while (to_ns > from_ns) {
		const struct stretches *past = &world->threads[tid].past;
		size_t count = count_before(past, to_ns);
		const struct stretch *stretch = &past->items[count ? count - 1 : 0];
		uint64_t since =
			MAX(from_ns, stretch->asked_ns ? stretch->asked_ns : stretch->start_ns);

		if (!count || stretch->doing == AWAITS_CONDITION) {
			tid = count ? stretch->waker : world->threads[tid].parent;
			continue;
		}
		if (stretch->doing >= AWAITS_LOCK)
			explain_holders(world, &world->releases[stretch->doing - AWAITS_LOCK],
					since, to_ns);
		else if (stretch->doing >= AWAITS_REPLY)
			explain(world, stretch->waker, since, to_ns);
		else
			add_piece(&world->expected,
				  (struct piece){ since, to_ns, tid, part_of(stretch->doing) });
		to_ns = since;
	}
}
/* NOLINTEND(misc-no-recursion) */

struct walked {
	struct graph *graph;
	struct pieces pieces;
};

static void take_segment(void *context, const struct path_segment *segment)
{
	struct walked *walked = context;

	add_piece(&walked->pieces,
		  (struct piece){ segment->range.start_ns, segment->range.end_ns,
				  graph__thread(walked->graph, segment->thread).tid,
				  segment->part });
}

static void assert_same_path(struct world *world, struct graph *graph,
			     const struct path_subject *subject)
{
	struct walked walked = { .graph = graph };

	world->expected.count = 0;
	explain(world, subject->tid, subject->start_ns, subject->end_ns);
	path__walk(graph, subject,
		   &(struct path_visitor){ .segment = take_segment, .context = &walked });
	assert_int_equal(walked.pieces.count, world->expected.count);
	if (walked.pieces.count)
		assert_memory_equal(walked.pieces.items, world->expected.items,
				    walked.pieces.count * sizeof(struct piece));
	vector__free(&walked.pieces);
}

static void play(struct world *world, uint32_t steps)
{
	const char *argv[] = { "program" };
	struct process_info process = { .argc = 1, .argv = argv };

	put(world, (struct event){ .kind = EVENT_PROCESS, .tid = 1, .process = &process });
	describe(world, 1, true);
	describe(world, UNTRACED_TID, false);
	world->count = 1;
	run(world, 1);
	while (steps--)
		take_step(world);
	/* Every wait gets its end, which the plain walk needs. */
	for (uint32_t tid = 1; tid <= world->count; tid++) {
		world->now++;
		if (doing_of(world, tid) > IS_RUNNABLE)
			wake(world, tid, 1);
		world->now++;
		if (doing_of(world, tid) == IS_RUNNABLE)
			run(world, tid);
	}
	world->now++;
	put(world, (struct event){ .kind = EVENT_END });
}

static void check_world(uint64_t seed, uint32_t steps, struct question question)
{
	struct trace_header header = { .host_count = 1, .start_ns = 1 };
	struct names *names = names__create();
	struct world world = { .seed = seed, .now = 1, .span_name = names__intern(names, "span") };
	AUTO_STATE state = state__create(1);
	struct path_builder *builder = path_builder__create(&question, &header, state, names);
	struct explanation explanation;

	world.sink = state__sink(state, path_builder__sink(builder));
	play(&world, steps);
	assert_int_equal(explanation__make(&explanation, path_builder__finish(builder)), 0);
	assert_int_equal(explanation.chosen.count, question.tid ? 1 : world.span_count);
	assert_int_equal(split__total(&explanation.summary.time), explanation.summary.total_ns);
	for (uint64_t place = 0; place < explanation.chosen.count; place++) {
		struct path_subject subject = explanation__subject(&explanation, place);

		assert_same_path(&world, explanation.survey->graph, &subject);
	}
	explanation__free(&explanation);
	for (uint32_t i = 0; i <= MAX_THREADS; i++)
		vector__free(&world.threads[i].past);
	for (int i = 0; i < LOCKS; i++)
		vector__free(&world.releases[i]);
	vector__free(&world.expected);
	names__destroy(names);
}

static const struct question of_spans = { .kind = SUBJECT_SPAN, .pattern = "sp*" };

static void spans_have_the_same_paths(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 100; seed++)
		check_world(seed, 3000, of_spans);
}

static void so_does_a_thread_in_any_window(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 200; seed++)
		check_world(seed, 2000,
			    (struct question){ .kind = SUBJECT_THREAD,
					       .tid = 1 + seed % 4,
					       .from_ns = seed * 5000,
					       .to_ns = 3000000 + seed * 7000 });
}

static void so_does_a_graph_that_outgrows_its_cache(void **state)
{
	(void)state;
	check_world(7, 600000, of_spans);
	check_world(8, 600000, (struct question){ .kind = SUBJECT_THREAD, .tid = 5 });
}

static void a_long_name_keeps_its_end_and_whole_characters(void **state)
{
	char end[8];

	(void)state;
	assert_string_equal(text__keep_end(end, sizeof(end), "1234567"), "1234567");
	assert_string_equal(text__keep_end(end, sizeof(end), "12345678"), "...5678");
	assert_string_equal(text__keep_end(end, sizeof(end), "1234\u20ac89"), "...89");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spans_have_the_same_paths),
		cmocka_unit_test(so_does_a_thread_in_any_window),
		cmocka_unit_test(so_does_a_graph_that_outgrows_its_cache),
		cmocka_unit_test(a_long_name_keeps_its_end_and_whole_characters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
