/* A slice that several recordings saw begins with the first begin and ends with the first end. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "model/clone.h"
#include "timeline/unite/state.h"

/* Bounds the search for a slice's twin. */
#define MAX_SEARCH 256

struct shared_slice {
	const struct name *name;
	uint8_t kind;
	bool is_open;
	uint32_t tid, holders;
	uint64_t ts;
};

struct hold {
	uint32_t recording;
	struct shared_slice *slice;
};

struct deferred_mark {
	uint32_t recording;
	struct event *event;
};

struct shared_lane {
	struct shared_stack slices;
	struct event end; /* for what has to be ended without its own */
	uint64_t key, name_key;
	uint32_t flow; /* each recording has its own number for an operation */
};

static struct shared_slice *open_at(const struct shared_stack *stack, size_t index)
{
	return BUFFER_ITEMS(&stack->open, struct shared_slice *)[index];
}

static size_t depth_of(const struct shared_stack *stack)
{
	return BUFFER_COUNT(&stack->open, struct shared_slice *);
}

/* This recording's innermost, or with `any` anyone's. */
static struct hold *last_hold(const struct uniter *uniter, const struct shared_stack *stack,
			      bool any)
{
	for (size_t i = BUFFER_COUNT(&stack->held, struct hold); i--;)
		if (any ||
		    BUFFER_ITEMS(&stack->held, struct hold)[i].recording == uniter->recording)
			return &BUFFER_ITEMS(&stack->held, struct hold)[i];
	return NULL;
}

static const struct shared_slice *innermost(const struct shared_stack *stack)
{
	return depth_of(stack) ? open_at(stack, depth_of(stack) - 1) : NULL;
}

/* A slice that was cut at a gap still cannot end before what another recording saw inside it. */
static void emit_change(struct uniter *uniter, struct shared_stack *stack, struct event event)
{
	bool is_cut = event.kind == EVENT_SLICE_END && event.slice.cut_ns;

	if (is_cut) {
		event.slice.cut_ns = MAX(event.slice.cut_ns, stack->last_change);
		is_cut = event.slice.cut_ns < uniter->now;
		event.slice.cut_ns = is_cut ? event.slice.cut_ns : 0;
	}
	uniter__emit(uniter, event);
	stack->last_change = is_cut ? event.slice.cut_ns : uniter->now;
}

/* A thread is in one syscall at a time, but in a function any number of times. */
static struct shared_slice *find_twin(const struct uniter *uniter, const struct shared_stack *stack,
				      const struct event *begin)
{
	const struct hold *own = last_hold(uniter, stack, false);

	for (size_t i = depth_of(stack); i-- && depth_of(stack) - i < MAX_SEARCH;) {
		struct shared_slice *slice = open_at(stack, i);

		if (own && slice == own->slice)
			break;
		if (slice->name == begin->slice.name && slice->kind == begin->slice.kind &&
		    slice->tid == begin->tid &&
		    (slice->kind == SLICE_SYSCALL || uniter->now - slice->ts < ECHO_NS ||
		     event__has_arg(begin, NAME_BEGAN)))
			return slice;
	}
	return NULL;
}

/* Another recording has yet to end the operation's first step, and will then begin its second. */
static bool is_ahead(const struct shared_stack *stack, const struct event *begin)
{
	return begin->slice.kind == SLICE_OPERATION_OUTPUT && innermost(stack) &&
	       innermost(stack)->kind == SLICE_OPERATION_INPUT;
}

static void begin_slice(struct uniter *uniter, struct shared_stack *stack,
			const struct event *event)
{
	struct hold hold = { uniter->recording, find_twin(uniter, stack, event) };

	if (!buffer__reserve(&stack->held, sizeof(hold)) ||
	    !buffer__reserve(&stack->open, sizeof(struct shared_slice *)) ||
	    (!hold.slice && !(hold.slice = calloc(1, sizeof(*hold.slice))))) {
		uniter->error = log__out_of_memory();
		return;
	}
	if (!hold.slice->holders)
		*hold.slice = (struct shared_slice){ .name = event->slice.name,
						     .kind = event->slice.kind,
						     .tid = event->tid,
						     .ts = uniter->now };
	if (!hold.slice->holders && !is_ahead(stack, event)) {
		hold.slice->is_open = true;
		buffer__append(&stack->open, &hold.slice, sizeof(struct shared_slice *));
		emit_change(uniter, stack, *event);
	}
	hold.slice->holders++;
	buffer__append(&stack->held, &hold, sizeof(hold));
}

static struct event unfinished(struct event end, struct arg *reason, const char *why)
{
	*reason = arg__text(NAME_UNFINISHED, why);
	end.kind = EVENT_SLICE_END;
	end.slice.flow = 0;
	end.slice.args = reason;
	end.slice.arg_count = 1;
	return end;
}

/*
 * A recording that lost track of it leaves the ending to one that did not. So does one that only
 * overhears the thread, since it may have missed a begin and paired the end with another rank's.
 */
static void end_slice(struct uniter *uniter, struct shared_stack *stack, struct hold *hold,
		      const struct event *end)
{
	struct shared_slice *slice = hold->slice;
	bool closes = !--slice->holders || (!event__has_arg(end, NAME_UNFINISHED) &&
					    !shared_tasks__is_overheard(uniter, end->tid));
	struct arg reason;

	stack->held.size -= sizeof(*hold);
	memmove(hold, hold + 1, stack->held.size - (size_t)((uint8_t *)hold - stack->held.data));
	while (closes && slice->is_open) {
		struct shared_slice *top = open_at(stack, depth_of(stack) - 1);

		stack->open.size -= sizeof(struct shared_slice *);
		top->is_open = false;
		emit_change(uniter, stack,
			    top == slice ? *end
					 : unfinished(*end, &reason, "an outer slice ended"));
	}
	if (!slice->holders)
		free(slice);
}

static void put_on_stack(struct uniter *uniter, struct shared_stack *stack,
			 const struct event *event)
{
	struct hold *hold;

	if (event->kind == EVENT_SLICE_BEGIN)
		begin_slice(uniter, stack, event);
	else if ((hold = last_hold(uniter, stack, false)))
		end_slice(uniter, stack, hold, event);
}

static void put_deferred(struct uniter *uniter, struct shared_stack *stack)
{
	const struct deferred_mark *marks = BUFFER_ITEMS(&stack->deferred, struct deferred_mark);
	const uint32_t recording = uniter->recording;

	for (size_t i = 0; i < BUFFER_COUNT(&stack->deferred, struct deferred_mark); i++) {
		uniter->recording = marks[i].recording;
		put_on_stack(uniter, stack, marks[i].event);
		free(marks[i].event);
	}
	uniter->recording = recording;
	stack->deferred.size = 0;
}

static bool is_carrying_mark(const struct shared_stack *stack)
{
	const struct shared_slice *call = innermost(stack);

	return call && call->kind == SLICE_SYSCALL && strcmp(call->name->text, "sys_prctl") == 0;
}

static bool is_of_marked_span(const struct uniter *uniter, const struct shared_stack *stack,
			      const struct event *event)
{
	const struct hold *own = last_hold(uniter, stack, false);

	if (event->kind == EVENT_SLICE_BEGIN)
		return event->slice.kind == SLICE_MARK;
	return own && own->slice->kind == SLICE_MARK;
}

static bool has_deferred(const struct uniter *uniter, const struct shared_stack *stack)
{
	const struct deferred_mark *marks = BUFFER_ITEMS(&stack->deferred, struct deferred_mark);

	for (size_t i = 0; i < BUFFER_COUNT(&stack->deferred, struct deferred_mark); i++)
		if (marks[i].recording == uniter->recording)
			return true;
	return false;
}

/*
 * A recording that has the call that carries a mark puts the span's begin or end after that call.
 * Any other puts it inside, where it could not nest, so it waits here for the call's end.
 */
static void put_on_thread(struct uniter *uniter, struct shared_stack *stack,
			  const struct event *event)
{
	struct deferred_mark mark = { uniter->recording, NULL };

	if (has_deferred(uniter, stack))
		put_deferred(uniter, stack);
	if (!is_carrying_mark(stack) || !is_of_marked_span(uniter, stack, event)) {
		put_on_stack(uniter, stack, event);
		if (!is_carrying_mark(stack))
			put_deferred(uniter, stack);
		return;
	}
	mark.event = event__clone(event);
	if (!mark.event || buffer__append(&stack->deferred, &mark, sizeof(mark))) {
		free(mark.event);
		uniter->error = log__out_of_memory();
	}
}

static void release(struct uniter *uniter, struct shared_stack *stack, struct event place, bool all)
{
	struct arg reason;
	struct event end = unfinished(place, &reason, "the recording ended");

	end.slice.cut_ns = 0;
	put_deferred(uniter, stack);
	for (struct hold *hold; (hold = last_hold(uniter, stack, all));)
		end_slice(uniter, stack, hold, &end);
}

void shared_slices__release(struct uniter *uniter, struct shared_thread *thread, bool all)
{
	release(uniter, &thread->slices, (struct event){ .tid = thread->live->tid }, all);
}

/* It keeps its own number if that is free. NULL if none is. */
static struct shared_lane *choose_lane(struct uniter *uniter, struct event begin, uint32_t pid)
{
	uint64_t name_key = (uint64_t)begin.tid << 32 | begin.slice.name->id;
	struct shared_lane *lane = idmap__get(&uniter->latest_lanes, name_key);

	if (lane && !last_hold(uniter, &lane->slices, false) &&
	    find_twin(uniter, &lane->slices, &begin))
		return lane;
	for (uint16_t next = 1; idmap__get(&uniter->lanes, event__lane_key(&begin, pid)); next++)
		if (!(begin.slice.lane = next))
			return NULL;
	lane = idmap__put_new(&uniter->lanes, event__lane_key(&begin, pid), sizeof(*lane));
	if (!lane || idmap__put(&uniter->latest_lanes, name_key, lane)) {
		uniter->error = log__out_of_memory();
		return NULL;
	}
	*lane = (struct shared_lane){ .end = begin,
				      .key = event__lane_key(&begin, pid),
				      .name_key = name_key };
	return lane;
}

static void free_lane(void *lane)
{
	shared_slices__free(&((struct shared_lane *)lane)->slices);
	free(lane);
}

static void let_go_of_lane(struct uniter *uniter, uint64_t held_key)
{
	struct shared_lane *lane = idmap__remove(&uniter->held_lanes, held_key);

	if (lane->slices.held.size)
		return;
	if (idmap__get(&uniter->latest_lanes, lane->name_key) == lane)
		idmap__remove(&uniter->latest_lanes, lane->name_key);
	free_lane(idmap__remove(&uniter->lanes, lane->key));
}

static void put_on_lane(struct uniter *uniter, struct event event, uint32_t pid)
{
	uint64_t held_key =
		(uint64_t)uniter->recording << LANE_KEY_BITS | event__lane_key(&event, pid);
	struct shared_lane *lane = idmap__get(&uniter->held_lanes, held_key);

	if (!lane && event.kind == EVENT_SLICE_BEGIN && (lane = choose_lane(uniter, event, pid)) &&
	    idmap__put(&uniter->held_lanes, held_key, lane))
		uniter->error = log__out_of_memory();
	if (!lane || uniter->error)
		return;
	event.slice.lane = lane->end.slice.lane;
	if (!lane->flow)
		lane->flow = event.slice.flow;
	if (event.slice.flow)
		event.slice.flow = lane->flow;
	put_on_stack(uniter, &lane->slices, &event);
	if (!last_hold(uniter, &lane->slices, false))
		let_go_of_lane(uniter, held_key);
}

void shared_slices__put(struct uniter *uniter, const struct event *event)
{
	struct shared_thread *thread = uniter__thread(uniter, event->tid);

	if (event->slice.lane)
		put_on_lane(uniter, *event, thread ? thread->live->info.pid : 0);
	else if (thread)
		put_on_thread(uniter, &thread->slices, event);
	else
		uniter__emit(uniter, *event);
}

void shared_slices__leave_lanes(struct uniter *uniter)
{
	/* A removal may move a later entry into the slot, so the slot is looked at again. */
	for (size_t i = 0; i < uniter->held_lanes.capacity; i++) {
		const struct idmap_slot *slot = &uniter->held_lanes.slots[i];

		while (slot->value && slot->key >> LANE_KEY_BITS == uniter->recording) {
			struct shared_lane *lane = slot->value;

			release(uniter, &lane->slices, lane->end, false);
			let_go_of_lane(uniter, slot->key);
		}
	}
}

void shared_slices__free(struct shared_stack *stack)
{
	const struct hold *holds = BUFFER_ITEMS(&stack->held, struct hold);

	for (size_t i = 0; i < BUFFER_COUNT(&stack->held, struct hold); i++)
		if (!--holds[i].slice->holders)
			free(holds[i].slice);
	for (size_t i = 0; i < BUFFER_COUNT(&stack->deferred, struct deferred_mark); i++)
		free(BUFFER_ITEMS(&stack->deferred, struct deferred_mark)[i].event);
	buffer__free(&stack->deferred);
	buffer__free(&stack->held);
	buffer__free(&stack->open);
}

void shared_slices__free_lanes(struct uniter *uniter)
{
	idmap__clear(&uniter->lanes, free_lane);
	idmap__clear(&uniter->held_lanes, NULL);
	idmap__clear(&uniter->latest_lanes, NULL);
}
