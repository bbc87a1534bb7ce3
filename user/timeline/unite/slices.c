#include "timeline/unite/slices.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "model/clone.h"
#include "timeline/unite/shared_thread.h"

/* Bounds the search for a slice's twin. */
#define MAX_SEARCH 256

/* The innermost, or NULL. */
static struct hold *last_hold(const struct story *story, const struct shared_stack *stack,
			      enum whose_slices whose)
{
	for (size_t i = stack->held.count; i--;)
		if (whose == ANY_RECORDING || stack->held.items[i].recording == story->recording)
			return &stack->held.items[i];
	return NULL;
}

bool shared_slices__are_held(const struct story *story, const struct shared_stack *stack)
{
	return last_hold(story, stack, THIS_RECORDING);
}

static const struct shared_slice *innermost(const struct shared_stack *stack)
{
	return stack->open.count ? *vector__last(&stack->open) : NULL;
}

/* A slice that was cut at a gap still cannot end before what another recording saw inside it. */
static void emit_change(struct story *story, struct shared_stack *stack, struct event event)
{
	uint64_t changed_at = story->now;

	if (event.kind == EVENT_SLICE_END && event.slice.cut_ns) {
		changed_at = MIN(MAX(event.slice.cut_ns, stack->last_change), story->now);
		event.slice.cut_ns = changed_at < story->now ? changed_at : 0;
	}
	story__emit(story, event);
	stack->last_change = changed_at;
}

/* A thread is in one syscall at a time, but in a function any number of times. */
static bool is_twin(const struct story *story, const struct shared_slice *slice,
		    const struct event *begin)
{
	if (slice->name != begin->slice.name || slice->kind != begin->slice.kind ||
	    slice->tid != begin->tid)
		return false;
	return slice->kind == SLICE_SYSCALL || story->now - slice->ts < ECHO_NS ||
	       event__has_arg(begin, NAME_BEGAN);
}

static struct shared_slice *find_twin(const struct story *story, const struct shared_stack *stack,
				      const struct event *begin)
{
	const struct hold *own = last_hold(story, stack, THIS_RECORDING);

	for (size_t i = stack->open.count; i-- && stack->open.count - i < MAX_SEARCH;) {
		struct shared_slice *slice = stack->open.items[i];

		if (own && slice == own->slice)
			break;
		if (is_twin(story, slice, begin))
			return slice;
	}
	return NULL;
}

bool shared_slices__have_twin(const struct story *story, const struct shared_stack *stack,
			      const struct event *begin)
{
	return find_twin(story, stack, begin);
}

/* Another recording has yet to end the operation's first step, and will then begin its second. */
static bool is_ahead(const struct shared_stack *stack, const struct event *begin)
{
	return begin->slice.kind == SLICE_OPERATION_OUTPUT && innermost(stack) &&
	       innermost(stack)->kind == SLICE_OPERATION_INPUT;
}

/* The stack has room for one more. NULL if out of memory. */
static struct shared_slice *add_slice(struct story *story, struct shared_stack *stack,
				      const struct event *begin)
{
	struct shared_slice *slice = malloc(sizeof(*slice));

	if (!slice)
		return NULL;
	*slice = (struct shared_slice){ .name = begin->slice.name,
					.kind = begin->slice.kind,
					.is_open = !is_ahead(stack, begin),
					.tid = begin->tid,
					.ts = story->now };
	if (slice->is_open) {
		stack->open.items[stack->open.count++] = slice;
		emit_change(story, stack, *begin);
	}
	return slice;
}

static void begin_slice(struct story *story, struct shared_stack *stack, const struct event *event)
{
	struct shared_slice *slice = find_twin(story, stack, event);
	bool has_room = !vector__reserve(&stack->held, 1) && !vector__reserve(&stack->open, 1);

	if (has_room && !slice)
		slice = add_slice(story, stack, event);
	if (!has_room || !slice) {
		story->error = log__out_of_memory();
		return;
	}
	slice->holders++;
	stack->held.items[stack->held.count++] = (struct hold){ story->recording, slice };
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
 * Whether an end closes a slice that others still hold. It does not if its recording lost track of
 * the slice. Nor if that only overhears the thread, since it may have missed a begin and paired the
 * end with another rank's.
 */
static bool is_reliable(const struct story *story, const struct event *end)
{
	return !event__has_arg(end, NAME_UNFINISHED) &&
	       !shared_thread__is_overheard(story, end->tid);
}

static void end_slice(struct story *story, struct shared_stack *stack, struct hold *hold,
		      const struct event *end)
{
	struct shared_slice *slice = hold->slice;
	bool closes = slice->holders == 1 || is_reliable(story, end);
	struct arg reason;

	slice->holders--;
	vector__remove(&stack->held, hold);
	while (closes && slice->is_open) {
		struct shared_slice *top = *vector__pop(&stack->open);

		top->is_open = false;
		emit_change(story, stack,
			    top == slice ? *end
					 : unfinished(*end, &reason, "an outer slice ended"));
	}
	if (!slice->holders)
		free(slice);
}

void shared_slices__put(struct story *story, struct shared_stack *stack, const struct event *event)
{
	struct hold *hold;

	if (event->kind == EVENT_SLICE_BEGIN) {
		begin_slice(story, stack, event);
		return;
	}
	hold = last_hold(story, stack, THIS_RECORDING);
	if (hold)
		end_slice(story, stack, hold, event);
}

static void put_deferred(struct story *story, struct shared_stack *stack)
{
	const uint32_t recording = story->recording;

	vector__for_each (&stack->deferred, mark) {
		story->recording = mark->recording;
		shared_slices__put(story, stack, mark->event);
		free(mark->event);
	}
	story->recording = recording;
	stack->deferred.count = 0;
}

static bool is_carrying_mark(const struct shared_stack *stack)
{
	const struct shared_slice *call = innermost(stack);

	return call && call->kind == SLICE_SYSCALL && strcmp(call->name->text, "sys_prctl") == 0;
}

static bool is_of_marked_span(const struct story *story, const struct shared_stack *stack,
			      const struct event *event)
{
	const struct hold *own = last_hold(story, stack, THIS_RECORDING);

	if (event->kind == EVENT_SLICE_BEGIN)
		return event->slice.kind == SLICE_MARK;
	return own && own->slice->kind == SLICE_MARK;
}

static bool has_deferred(const struct story *story, const struct shared_stack *stack)
{
	vector__for_each (&stack->deferred, mark)
		if (mark->recording == story->recording)
			return true;
	return false;
}

/*
 * A recording that has the call that carries a mark puts the span's begin or end after that call.
 * Any other puts it inside, where it could not nest, so it waits here for the call's end.
 */
void shared_slices__put_on_thread(struct story *story, struct shared_stack *stack,
				  const struct event *event)
{
	struct deferred_mark mark = { story->recording, NULL };

	if (has_deferred(story, stack))
		put_deferred(story, stack);
	if (!is_carrying_mark(stack) || !is_of_marked_span(story, stack, event)) {
		shared_slices__put(story, stack, event);
		if (!is_carrying_mark(stack))
			put_deferred(story, stack);
		return;
	}
	mark.event = event__clone(event);
	if (!mark.event || vector__append(&stack->deferred, mark)) {
		free(mark.event);
		story->error = log__out_of_memory();
	}
}

void shared_slices__release(struct story *story, struct shared_stack *stack, struct event place,
			    enum whose_slices whose)
{
	struct arg reason;
	struct event end = unfinished(place, &reason, "the recording ended");

	end.slice.cut_ns = 0;
	put_deferred(story, stack);
	for (struct hold *hold; (hold = last_hold(story, stack, whose));)
		end_slice(story, stack, hold, &end);
}

void shared_slices__free(struct shared_stack *stack)
{
	vector__for_each (&stack->held, hold)
		if (!--hold->slice->holders)
			free(hold->slice);
	vector__for_each (&stack->deferred, mark)
		free(mark->event);
	vector__free(&stack->deferred);
	vector__free(&stack->held);
	vector__free(&stack->open);
}
