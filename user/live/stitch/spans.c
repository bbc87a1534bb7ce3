#include "live/stitch/spans.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "live/stitch/emit.h"
#include "live/stitch/nests.h"
#include "weft.h"

#define MAX_OPEN_SPANS 32768
#define LEVELS_FOR_CALLERS 10
#define NO_STACK_POINTER UINT64_MAX

static struct event event_on(const struct span_owner *owner, enum event_kind kind)
{
	uint16_t lane = owner->stack->lane;

	return (struct event){ .kind = kind,
			       .tid = owner->thread->tid,
			       .slice = { .lane = lane, .kind = lane ? SLICE_FUNCTION : 0 } };
}

/* Returns whether the frame was shown, and so needs an end. */
static bool pop(struct stitcher *stitcher, struct span_owner *owner)
{
	const struct span_frame *frame = vector__pop(&owner->stack->frames);

	if (frame->begin_ts &&
	    nests__finish_span(&owner->stack->nests, frame->name, frame->begin_ts))
		stitcher->error = log__out_of_memory();
	return frame->begin_ts;
}

void spans__abandon_above(struct stitcher *stitcher, struct span_owner *owner, size_t depth,
			  enum unfinished why)
{
	while (spans__depth(owner) > depth)
		if (pop(stitcher, owner))
			slices__abandon(stitcher, owner->thread, event_on(owner, EVENT_SLICE_END),
					why);
}

static int64_t result_of(const struct probe_info *function, const struct record_probe *exit)
{
	if (!function->result_is_32_bits)
		return exit->result;
	if (function->result_is_unsigned)
		return (uint32_t)exit->result;
	return (int32_t)exit->result;
}

void spans__end_top(struct stitcher *stitcher, struct span_owner *owner,
		    const struct record_probe *exit)
{
	const struct probe_info *function = exit ? spans__top(owner)->place.function : NULL;
	struct event event = event_on(owner, EVENT_SLICE_END);
	struct arg result;

	if (!pop(stitcher, owner))
		return;
	if (exit && (exit->head.flags & SITE_EXIT_BY_JUMP)) {
		slices__abandon(stitcher, owner->thread, event, UNFINISHED_TAIL_CALL);
		return;
	}
	if (function && function->wants_result) {
		result = arg__int(NAME_RET, result_of(function, exit));
		event.slice.args = &result;
		event.slice.arg_count = 1;
	}
	emit(stitcher, &event);
	owner->thread->slice_floor = event.ts;
}

void spans__describe_args(const struct probe_info *probe, const struct record_probe *record,
			  struct probe_args *args, struct event *event)
{
	for (uint8_t i = 0; i < probe->arg_count; i++) {
		uint8_t slot = probe->text_slots[i];

		args->items[i] =
			(struct arg){ .key = probe->arg_names[i], .number = record->values[i] };
		if (slot) {
			text__clean(args->texts[slot - 1], record->texts[slot - 1],
				    PROBE_TEXT_SIZE);
			args->items[i].type = ARG_TEXT;
			args->items[i].text = args->texts[slot - 1];
		}
	}
	event->slice.args = args->items;
	event->slice.arg_count = probe->arg_count;
}

/* No span may begin before the one that it is in. */
static uint64_t floor_of(const struct span_owner *owner)
{
	for (size_t i = spans__depth(owner); i--;)
		if (spans__frame(owner, i)->begin_ts)
			return spans__frame(owner, i)->begin_ts;
	return owner->thread->span_floor;
}

/* Held calls come innermost first, so a recursion must leave some levels for its callers. */
static bool is_too_deep(const struct span_owner *owner, const struct name *name, uint64_t late_ts)
{
	struct nest inside =
		nests__deepest_since(&owner->stack->nests, late_ts ? late_ts : UINT64_MAX);
	size_t reserved = inside.name == name ? LEVELS_FOR_CALLERS : 0;

	return spans__depth(owner) + inside.levels + reserved >= MAX_SHOWN_DEPTH;
}

bool spans__begin(struct stitcher *stitcher, struct span_owner *owner, struct span_frame frame,
		  const struct record_probe *record)
{
	const struct span_frame *below = spans__top(owner);
	uint64_t late_ts = frame.kernel_start_ts ? trace_time(stitcher, frame.kernel_start_ts) : 0;
	bool is_shown = !is_too_deep(owner, frame.name, late_ts);
	struct probe_args args;
	struct event event;

	if (owner->goroutine && !owner->stack->lane)
		owner->stack->lane = slices__take_lane(&owner->thread->process->goroutine_lanes,
						       late_ts ? late_ts : stitcher->now + 1);
	if (!is_shown)
		stitcher->totals.omitted[OMITTED_DEEP_SPANS]++;
	if (spans__depth(owner) == MAX_OPEN_SPANS || (owner->goroutine && !owner->stack->lane))
		return false;
	if (frame.kind != SLICE_FUNCTION)
		frame.place = below ? below->place
				    : (struct frame_place){ .stack_pointer = NO_STACK_POINTER };
	if (is_shown) {
		event = event_on(owner, EVENT_SLICE_BEGIN);
		event.slice.name = frame.name;
		event.slice.kind = frame.kind;
		if (record)
			spans__describe_args(&stitcher->config.probes[record->head.small], record,
					     &args, &event);
		slices__begin(stitcher, &event, late_ts, floor_of(owner));
		frame.begin_ts = event.ts;
		owner->thread->slice_floor = MAX(owner->thread->slice_floor, event.ts);
		stitcher->totals.spans++;
	}
	if (vector__append(&owner->stack->frames, frame))
		stitcher->error = log__out_of_memory();
	return !stitcher->error;
}

bool spans__end_named(struct stitcher *stitcher, struct span_owner *owner, enum slice_kind kind,
		      const struct name *name)
{
	for (size_t i = spans__depth(owner); i-- > 0;) {
		if (spans__frame(owner, i)->kind == kind && spans__frame(owner, i)->name == name) {
			spans__abandon_above(stitcher, owner, i + 1, UNFINISHED_UNWOUND);
			spans__end_top(stitcher, owner, NULL);
			return true;
		}
	}
	return false;
}

void spans__free_goroutine(void *pointer)
{
	struct span_stack *stack = pointer;

	vector__free(&stack->frames);
	vector__free(&stack->nests);
	free(stack);
}

void spans__mark(struct stitcher *stitcher, struct thread *thread, bool begins,
		 const struct name *name)
{
	struct span_owner owner = { thread, &thread->spans, 0 };

	if (thread->in_call) {
		thread->deferred_mark = begins ? WEFT_SPAN_BEGIN : WEFT_SPAN_END;
		thread->deferred_name = name;
	} else if (begins) {
		spans__begin(stitcher, &owner,
			     (struct span_frame){ .name = name, .kind = SLICE_MARK }, NULL);
	} else if (!spans__end_named(stitcher, &owner, SLICE_MARK, name)) {
		stitcher->totals.omitted[OMITTED_UNMATCHED_MARKS]++;
	}
}

void spans__after_call(struct stitcher *stitcher, struct thread *thread)
{
	uint8_t mark = thread->deferred_mark;

	thread->deferred_mark = 0;
	if (mark)
		spans__mark(stitcher, thread, mark == WEFT_SPAN_BEGIN, thread->deferred_name);
	if (thread->exec_ends_spans) {
		spans__abandon(stitcher, thread, UNFINISHED_REPLACED);
		spans__abandon_goroutines(stitcher, thread, UNFINISHED_REPLACED);
		thread->span_floor = stitcher->now;
	}
}

void spans__abandon(struct stitcher *stitcher, struct thread *thread, enum unfinished why)
{
	slices__abandon_call(stitcher, thread, why);
	spans__abandon_above(stitcher, &(struct span_owner){ thread, &thread->spans, 0 }, 0, why);
	thread->deferred_mark = 0;
	thread->exec_ends_spans = false;
}

void spans__abandon_goroutines(struct stitcher *stitcher, struct thread *thread,
			       enum unfinished why)
{
	struct process *process = thread->process;
	struct span_stack *stack;

	idmap__for_each (&process->goroutines, stack) {
		spans__abandon_above(stitcher, &(struct span_owner){ thread, stack, 0 }, 0, why);
		slices__free_lane(&process->goroutine_lanes, stack->lane, stitcher->now);
	}
	idmap__clear(&process->goroutines, spans__free_goroutine);
}
