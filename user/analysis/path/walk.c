#include "analysis/path/walk.h"

#include "base/clock.h"

/* A thread that runs less than this between two waits is still waiting for the same thing. */
#define INTERLUDE_NS NS_PER_MS
/* From a thread's wake-up of its joiner to its end, with room for being preempted. */
#define EXIT_NS (10 * NS_PER_MS)
/* A server that began this long before a client blocked did not begin on that client's request. */
#define HEAD_START_NS (5 * NS_PER_MS)
#define MAX_LOOK_BACK 16

/* A wait during which its waker is followed. The first frame is the subject itself. */
struct frame {
	uint64_t floor_ns;     /* where it returns */
	uint32_t resumed;      /* the waiter's turn before the wait */
	uint32_t waiter;       /* a thread, as is the next */
	uint32_t answerers[2]; /* of the two innermost replies */
	uint32_t lock;
	uint32_t outer_hop_count, hop_count; /* of the route, without and with its waiter */
	struct path_hop last_hop;
	uint64_t entered_ns; /* when the walk came to the thread that it is on */
	bool may_queue;	     /* it came there as a request would */
};

struct walk {
	struct graph *graph;
	const struct path_subject *subject;
	const struct path_visitor *visitor;
	VECTOR(struct frame) callers;
	struct frame frame;
	struct path_route route;
	uint32_t id, thread; /* of the turn that it is in, and of the last that had a thread */
	uint64_t now, steps;
	bool has_moved;
};

static struct turn read_turn(struct walk *walk, uint32_t id)
{
	walk->steps++;
	return graph__turn(walk->graph, id);
}

static void visit(const struct walk *walk, struct path_segment *segment, uint64_t start_ns,
		  uint64_t end_ns)
{
	segment->range = (struct time_range){ start_ns, end_ns };
	if (start_ns < end_ns)
		walk->visitor->segment(walk->visitor->context, segment);
}

static size_t count_gaps_before(const struct time_ranges *gaps, uint64_t ts)
{
	size_t low = 0, high = gaps->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (gaps->items[middle].start_ns < ts)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static NEVER_INLINE void visit_around_gaps(const struct walk *walk, struct path_segment *segment,
					   uint64_t start_ns, uint64_t end_ns)
{
	const struct time_ranges *gaps =
		&walk->graph->gaps[graph__thread(walk->graph, segment->thread).host];
	struct path_segment lost = { .thread = segment->thread,
				     .resource = walk->graph->lost_events,
				     .part = PART_OTHER,
				     .route = segment->route };

	for (size_t i = count_gaps_before(gaps, end_ns); i-- && gaps->items[i].end_ns > start_ns;) {
		uint64_t gap_start = MAX(gaps->items[i].start_ns, start_ns);
		uint64_t gap_end = MIN(gaps->items[i].end_ns, end_ns);

		visit(walk, segment, gap_end, end_ns);
		visit(walk, &lost, gap_start, gap_end);
		end_ns = gap_start;
	}
	visit(walk, segment, start_ns, end_ns);
}

/* Charges the time from `since` until now, and moves back to then. Returns whether any is left. */
static inline bool charge(struct walk *walk, struct path_segment segment, uint64_t since)
{
	uint64_t end_ns = MIN(walk->now, walk->subject->end_ns);

	since = MAX(since, walk->frame.floor_ns);
	if (since >= walk->now)
		return walk->now > walk->frame.floor_ns;
	walk->now = since;
	segment.thread = walk->thread;
	segment.lock = walk->frame.lock;
	segment.route = &walk->route;
	if (walk->graph->has_gaps && since < end_ns)
		visit_around_gaps(walk, &segment, since, end_ns);
	else
		visit(walk, &segment, since, end_ns);
	return since > walk->frame.floor_ns;
}

static void move_to_waker(struct walk *walk, const struct turn *turn, enum path_rule rule)
{
	struct path_route *route = &walk->route;
	struct path_hop hop = { turn->thread, rule == RULE_OTHER_WORK ? 0 : turn->resource,
				walk->id,     turn->part,
				rule,	      route->count == MAX_HOPS };
	/* A thread that only marks a phase's end is born for that, and says nothing. */
	bool is_link = turn->thread && !turn->is_message && rule != RULE_KILL &&
		       (rule != RULE_BIRTH || route->count);

	if (is_link) {
		route->count += !hop.follows_others;
		route->hops[route->count - 1] = hop;
	}
	walk->id = turn->waker;
	walk->has_moved = true;
	walk->frame.entered_ns = walk->now;
}

/* A route that comes back to one of its threads loses the loop. */
static void arrive(struct walk *walk, const struct turn *turn)
{
	if (!turn->thread || turn->is_message)
		return;
	for (uint32_t i = walk->frame.hop_count; i < walk->route.count; i++)
		if (walk->route.hops[i].thread == turn->thread)
			walk->route.count = i;
	walk->has_moved = false;
}

static bool continues_wait(const struct walk *walk, const struct turn *earlier,
			   const struct turn *wait)
{
	if (earlier->rule == RULE_TIMED_OUT)
		return earlier->resource == wait->resource;
	return earlier->rule == RULE_OTHER_WORK && wait->rule == RULE_REPLY &&
	       walk->frame.answerers[0];
}

/*
 * A wait may be broken by timeouts, and an event loop's by other clients. Gives its first part.
 */
static struct turn find_start_of_wait(struct walk *walk, const struct turn *wait)
{
	struct turn first = *wait, later = *wait;

	while (later.previous && later.blocked_ns > walk->frame.floor_ns && wait->thread) {
		struct turn earlier = read_turn(walk, later.previous);
		bool was_preempted = earlier.blocked_ns == earlier.woken_ns && !earlier.rule;

		if (later.blocked_ns - earlier.running_ns >= INTERLUDE_NS)
			break;
		if (continues_wait(walk, &earlier, wait))
			first = earlier;
		else if (!was_preempted || first.blocked_ns != later.blocked_ns)
			break;
		later = earlier;
	}
	return first;
}

/* A reply may come through a turn that is no thread's, and that tells when it was asked for. */
static void begin_reply(struct walk *walk, const struct turn *wait, uint64_t *since)
{
	struct turn waker = read_turn(walk, wait->waker);
	uint32_t *answerers = walk->frame.answerers;

	if (waker.is_message || !waker.thread) {
		if (waker.blocked_ns)
			*since = waker.blocked_ns;
		waker = read_turn(walk, waker.waker);
	}
	answerers[1] = answerers[0];
	answerers[0] = waker.thread;
}

static void follow_during_wait(struct walk *walk, const struct turn *wait, enum path_rule rule)
{
	struct turn first = find_start_of_wait(walk, wait);
	struct frame *frame = &walk->frame;
	uint64_t since = first.blocked_ns;

	graph__check_memory(walk->graph, vector__append(&walk->callers, *frame));
	if (rule == RULE_REPLY)
		begin_reply(walk, wait, &since);
	frame->floor_ns = MAX(frame->floor_ns, since);
	frame->resumed = since == first.blocked_ns ? first.previous : wait->previous;
	frame->waiter = wait->thread;
	frame->may_queue = rule == RULE_REPLY;
	if (rule == RULE_HOLDER)
		frame->lock = wait->resource;
	frame->outer_hop_count = walk->route.count;
	frame->last_hop = walk->route.hops[MAX_HOPS - 1];
	move_to_waker(walk, wait, rule);
	frame->hop_count = walk->route.count;
}

static enum path_rule rule_of(struct walk *walk, const struct turn *turn)
{
	const uint32_t *answerers = walk->frame.answerers;
	struct graph_thread waker;

	/* The request has reached this server already, so another client's is not what it awaits.
	 */
	if (turn->rule == RULE_OTHER_WORK &&
	    (turn->thread == answerers[0] || turn->thread == answerers[1]))
		return RULE_STAY;
	if (turn->rule != RULE_MAYBE_JOIN)
		return turn->rule;
	waker = graph__thread(walk->graph, read_turn(walk, turn->waker).thread);
	if (!waker.ended_ns || waker.rested_ns > turn->woken_ns)
		return RULE_HOLDER;
	return waker.ended_ns < turn->woken_ns + EXIT_NS ? RULE_ARRIVAL : RULE_HOLDER;
}

static bool may_be_a_pool(const struct walk *walk, const struct turn *turn)
{
	enum subject_kind kind = walk->subject->kind;

	return turn->part == PART_LOCK && turn->rule == RULE_ARRIVAL &&
	       (kind == SUBJECT_SPAN || kind == SUBJECT_SYSCALL);
}

static void note_waking(const struct walk *walk, const struct turn *turn)
{
	uint64_t since = MAX(turn->blocked_ns, walk->frame.floor_ns);

	if (walk->visitor->woken && walk->now == turn->woken_ns && since < walk->now &&
	    walk->now <= walk->subject->end_ns)
		walk->visitor->woken(walk->visitor->context, turn, walk->now - since);
}

static void pass_wait(struct walk *walk, const struct turn *turn)
{
	enum path_rule rule = rule_of(walk, turn);
	bool has_no_wait =
		rule == RULE_BIRTH || rule == RULE_KILL || turn->is_message || !turn->thread;

	if (rule > RULE_BIRTH)
		note_waking(walk, turn);
	if (rule < RULE_BIRTH) {
		struct path_segment wait = { .resource = turn->resource, .part = turn->part };

		wait.has_timed_out = rule == RULE_TIMED_OUT && turn->part != PART_SLEEP;
		wait.untraced_waker = rule == RULE_UNTRACED ? turn->waker : 0;
		if (charge(walk, wait, turn->blocked_ns))
			walk->id = turn->previous;
	} else if (rule >= RULE_HOLDER || (walk->visitor->always_returns && !has_no_wait)) {
		follow_during_wait(walk, turn, rule);
	} else {
		move_to_waker(walk, turn, rule);
		if (turn->thread && !turn->is_message)
			walk->frame.may_queue = !walk->callers.count && may_be_a_pool(walk, turn);
	}
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

/*
 * Of the replies that an event loop had read, the one that it asked for when it got the work that
 * is being explained. The loop may have asked before its client could block.
 */
static struct turn choose_reply(struct walk *walk, const struct turn *wait)
{
	struct frame *frame = &walk->frame;
	struct turn chosen = *wait;

	if (!walk->callers.count && walk->subject->kind != SUBJECT_SPAN)
		return chosen;
	for (uint32_t id = wait->other_reply; id;) {
		struct turn reply = read_turn(walk, id);

		if (reply.running_ns <= frame->entered_ns &&
		    reply.blocked_ns + HEAD_START_NS >= frame->floor_ns &&
		    distance(reply.blocked_ns, frame->floor_ns) <
			    distance(chosen.blocked_ns, frame->floor_ns))
			chosen = reply;
		id = reply.other_reply;
	}
	/* Work that was passed on at once has not queued here. */
	if (chosen.running_ns != wait->running_ns)
		frame->may_queue &= chosen.blocked_ns > frame->floor_ns + HEAD_START_NS;
	return chosen;
}

static void step(struct walk *walk)
{
	struct path_segment queued = { .part = PART_RUNNABLE };
	struct turn turn;

	if (!walk->id) {
		charge(walk,
		       (struct path_segment){ .resource = walk->graph->no_cause,
					      .part = PART_OTHER },
		       0);
		return;
	}
	turn = read_turn(walk, walk->id);
	if (walk->has_moved)
		arrive(walk, &turn);
	if (turn.thread)
		walk->thread = turn.thread;
	if (turn.is_message)
		queued = (struct path_segment){ .resource = turn.resource,
						.part = turn.part,
						.is_message = true };
	queued.cpu_before = turn.cpu_before;
	if (!charge(walk, (struct path_segment){ .part = PART_RUNNING }, turn.running_ns) ||
	    !charge(walk, queued, turn.woken_ns))
		return;
	/* A waker is followed from the moment that matters, which may lie some turns back. */
	if (walk->now < turn.woken_ns && walk->now <= turn.blocked_ns && turn.rule != RULE_BIRTH) {
		walk->id = turn.previous;
		return;
	}
	if (turn.other_reply)
		turn = choose_reply(walk, &turn);
	pass_wait(walk, &turn);
}

/* The end of the last wait that may have brought it work, as of this turn. */
static uint64_t busy_since(struct walk *walk, uint32_t id)
{
	struct turn turn = read_turn(walk, id);

	for (int i = 0; i < MAX_LOOK_BACK && turn.previous; i++) {
		if ((turn.part == PART_INPUT || turn.part == PART_LOCK) &&
		    turn.rule != RULE_HOLDER && turn.rule != RULE_REPLY)
			break;
		turn = read_turn(walk, turn.previous);
	}
	return turn.woken_ns;
}

/* The waiter sent its request just before it blocked, unless it was preempted in between. */
static bool was_busy_when_asked(struct walk *walk)
{
	uint64_t since = busy_since(walk, walk->id);
	struct turn asker = read_turn(walk, walk->frame.resumed);

	if (walk->callers.count)
		since += HEAD_START_NS + (asker.running_ns - asker.woken_ns);
	return since < walk->frame.floor_ns;
}

static void note_queueing(struct walk *walk)
{
	const struct frame *frame = &walk->frame;

	if (walk->visitor->queued && frame->may_queue && walk->id &&
	    walk->thread != frame->waiter && frame->entered_ns <= walk->subject->end_ns &&
	    was_busy_when_asked(walk))
		walk->visitor->queued(walk->visitor->context, walk->thread,
				      frame->entered_ns - frame->floor_ns);
}

static void return_to_waiter(struct walk *walk)
{
	struct frame ended = walk->frame;

	walk->frame = *vector__pop(&walk->callers);
	/* If the wait began before its caller's did, both end here, and only the inner one queued.
	 */
	walk->frame.may_queue &= walk->now > walk->frame.floor_ns;
	walk->id = ended.resumed;
	if (ended.waiter)
		walk->thread = ended.waiter;
	walk->route.count = ended.outer_hop_count;
	walk->route.hops[MAX_HOPS - 1] = ended.last_hop;
	walk->has_moved = false;
}

uint64_t path__walk(struct graph *graph, const struct path_subject *subject,
		    const struct path_visitor *visitor)
{
	struct walk walk = {
		.graph = graph,
		.subject = subject,
		.visitor = visitor,
		.frame = { .floor_ns = subject->start_ns,
			   .waiter = subject->first_thread,
			   .entered_ns = subject->end_ns,
			   .may_queue = subject->kind == SUBJECT_SPAN && subject->first_thread },
		.id = subject->turn,
		.thread = subject->thread,
		.now = subject->anchor_ns,
	};

	while (!graph->error) {
		if (walk.now > walk.frame.floor_ns) {
			step(&walk);
			continue;
		}
		note_queueing(&walk);
		if (!walk.callers.count)
			break;
		return_to_waiter(&walk);
	}
	vector__free(&walk.callers);
	return walk.steps;
}
