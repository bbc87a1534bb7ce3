/* Functions, USDT pairs and marked spans, as slices that nest on a thread or a goroutine. */
#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "live/stitch/nests.h"
#include "live/stitch/state.h"
#include "weft.h"

#define MAX_OPEN_SPANS 32768
#define LEVELS_FOR_CALLERS 10
#define NO_STACK_POINTER UINT64_MAX

/*
 * Stack pointers never rise from the bottom frame to the top one. A span that is no function has
 * the place of the frame below it.
 */
struct frame {
	const struct name *name;
	uint8_t kind;
	uint64_t begin_ts; /* or 0 if it is not shown */
	uint64_t kernel_start_ts;
	struct frame_place {
		uint64_t stack_pointer, return_address;
		const struct probe_info *function;
	} place;
};

/* A stack, and the thread that runs it just now. */
struct owner {
	struct thread *thread;
	struct span_stack *stack;
	uint64_t goroutine;
};

struct probe_args {
	struct arg items[PROBE_INFO_ARGS];
	char texts[MAX_PROBE_TEXTS][CLEAN_SIZE(PROBE_TEXT_SIZE)];
};

static size_t depth_of(const struct owner *owner)
{
	return BUFFER_COUNT(&owner->stack->frames, struct frame);
}

static struct frame *frame_at(const struct owner *owner, size_t index)
{
	return &BUFFER_ITEMS(&owner->stack->frames, struct frame)[index];
}

static struct frame *top_of(const struct owner *owner)
{
	return depth_of(owner) ? frame_at(owner, depth_of(owner) - 1) : NULL;
}

static struct event event_on(const struct owner *owner, enum event_kind kind)
{
	uint16_t lane = owner->stack->lane;

	return (struct event){ .kind = kind,
			       .tid = owner->thread->tid,
			       .slice = { .lane = lane, .kind = lane ? SLICE_FUNCTION : 0 } };
}

/* Returns whether the frame was shown, and so needs an end. */
static bool pop(struct stitcher *stitcher, struct owner *owner)
{
	const struct frame *frame = top_of(owner);

	owner->stack->frames.size -= sizeof(*frame);
	if (frame->begin_ts &&
	    nests__finish_span(&owner->stack->nests, frame->name, frame->begin_ts))
		stitcher->error = log__out_of_memory();
	return frame->begin_ts;
}

static void abandon_above(struct stitcher *stitcher, struct owner *owner, size_t depth,
			  enum unfinished why)
{
	while (depth_of(owner) > depth)
		if (pop(stitcher, owner))
			slices__abandon(stitcher, owner->thread, event_on(owner, EVENT_SLICE_END),
					why);
}

/* `exit` is the record that ends a function, or NULL. */
static void end_top(struct stitcher *stitcher, struct owner *owner, const struct record_probe *exit)
{
	const struct probe_info *function = exit ? top_of(owner)->place.function : NULL;
	struct event event = event_on(owner, EVENT_SLICE_END);
	struct arg result;

	if (!pop(stitcher, owner))
		return;
	if (exit && (exit->head.flags & SITE_EXIT_BY_JUMP)) {
		slices__abandon(stitcher, owner->thread, event, UNFINISHED_TAIL_CALL);
		return;
	}
	if (function && function->wants_result) {
		result = arg__int(NAME_RET, !function->result_is_32_bits ? exit->result
					    : function->result_is_unsigned
						    ? (int64_t)(uint32_t)exit->result
						    : (int64_t)(int32_t)exit->result);
		event.slice.args = &result;
		event.slice.arg_count = 1;
	}
	emit(stitcher, &event);
	owner->thread->slice_floor = event.ts;
}

static void describe_args(const struct probe_info *probe, const struct record_probe *record,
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
static uint64_t floor_of(const struct owner *owner)
{
	for (size_t i = depth_of(owner); i--;)
		if (frame_at(owner, i)->begin_ts)
			return frame_at(owner, i)->begin_ts;
	return owner->thread->span_floor;
}

/* A recursion that comes late, innermost call first, leaves some levels to whoever called it. */
static bool is_too_deep(const struct owner *owner, const struct name *name, uint64_t late_ts)
{
	struct nest inside =
		nests__deepest_since(&owner->stack->nests, late_ts ? late_ts : UINT64_MAX);
	size_t reserved = inside.name == name ? LEVELS_FOR_CALLERS : 0;

	return depth_of(owner) + inside.levels + reserved >= MAX_SHOWN_DEPTH;
}

/* `record` is NULL for a mark. Returns whether the frame was pushed. */
static bool begin(struct stitcher *stitcher, struct owner *owner, struct frame frame,
		  const struct record_probe *record)
{
	const struct frame *below = top_of(owner);
	uint64_t late_ts = frame.kernel_start_ts ? trace_time(stitcher, frame.kernel_start_ts) : 0;
	bool is_shown = !is_too_deep(owner, frame.name, late_ts);
	struct probe_args args;
	struct event event;

	if (owner->goroutine && !owner->stack->lane)
		owner->stack->lane = slices__take_lane(&owner->thread->process->goroutine_lanes,
						       late_ts ? late_ts : stitcher->now + 1);
	stitcher->totals.omitted[OMITTED_DEEP_SPANS] += !is_shown;
	if (depth_of(owner) == MAX_OPEN_SPANS || (owner->goroutine && !owner->stack->lane))
		return false;
	if (frame.kind != SLICE_FUNCTION)
		frame.place = below ? below->place
				    : (struct frame_place){ .stack_pointer = NO_STACK_POINTER };
	if (is_shown) {
		event = event_on(owner, EVENT_SLICE_BEGIN);
		event.slice.name = frame.name;
		event.slice.kind = frame.kind;
		if (record)
			describe_args(&stitcher->config.probes[record->head.small], record, &args,
				      &event);
		slices__begin(stitcher, &event, late_ts, floor_of(owner));
		frame.begin_ts = event.ts;
		owner->thread->slice_floor = MAX(owner->thread->slice_floor, event.ts);
		stitcher->totals.spans++;
	}
	if (buffer__append(&owner->stack->frames, &frame, sizeof(frame)))
		stitcher->error = log__out_of_memory();
	return !stitcher->error;
}

/* Whether an entry into `probe`, in the frame of a call of `open`, goes on with that call. */
static bool continues(const struct probe_info *probe, const struct probe_info *open)
{
	if (probe == open)
		return probe->reenters;
	return probe->is_part && !open->is_part && probe->name == open->name;
}

/* Returns whether the frame was pushed. */
static bool enter_function(struct stitcher *stitcher, struct owner *owner,
			   const struct record_probe *record)
{
	const struct probe_info *probe = &stitcher->config.probes[record->head.small];
	struct frame frame = { probe->name,
			       SLICE_FUNCTION,
			       0,
			       record->start_ts,
			       { record->stack_pointer, record->return_address, probe } };
	const struct frame *top;

	/* Frames at or below the new one were left by an exception, a longjmp or a switch of
	 * fibers. */
	while ((top = top_of(owner)) && top->place.stack_pointer <= record->stack_pointer) {
		const struct frame_place *place = &top->place;
		bool same_frame = place->function &&
				  place->stack_pointer == record->stack_pointer &&
				  place->return_address == record->return_address;

		if (same_frame && !record->start_ts && continues(probe, place->function))
			return false;
		if (same_frame && place->function != probe)
			break;
		abandon_above(stitcher, owner, depth_of(owner) - 1, UNFINISHED_UNWOUND);
	}
	return begin(stitcher, owner, frame, record);
}

static bool is_ended_by(const struct stitcher *stitcher, const struct frame *frame,
			const struct record_probe *exit)
{
	if (frame->kind != SLICE_FUNCTION || frame->place.stack_pointer != exit->stack_pointer)
		return false;
	if (exit->head.flags & SITE_EXIT_RETURNED)
		return frame->place.function == &stitcher->config.probes[exit->head.small];
	return !frame->place.function->uses_return_probe &&
	       frame->place.return_address == exit->return_address;
}

/* One return ends every function that reached its frame by a tail call. */
static void exit_function(struct stitcher *stitcher, struct owner *owner,
			  const struct record_probe *exit)
{
	for (size_t i = depth_of(owner);
	     i-- > 0 && frame_at(owner, i)->place.stack_pointer <= exit->stack_pointer;) {
		if (is_ended_by(stitcher, frame_at(owner, i), exit)) {
			abandon_above(stitcher, owner, i + 1, UNFINISHED_UNWOUND);
			end_top(stitcher, owner, exit);
		}
	}
}

/* Returns whether a span of that name was open. */
static bool end_named(struct stitcher *stitcher, struct owner *owner, enum slice_kind kind,
		      const struct name *name)
{
	for (size_t i = depth_of(owner); i-- > 0;) {
		if (frame_at(owner, i)->kind == kind && frame_at(owner, i)->name == name) {
			abandon_above(stitcher, owner, i + 1, UNFINISHED_UNWOUND);
			end_top(stitcher, owner, NULL);
			return true;
		}
	}
	return false;
}

void spans__free_goroutine(void *pointer)
{
	struct span_stack *stack = pointer;

	buffer__free(&stack->frames);
	buffer__free(&stack->nests);
	free(stack);
}

static bool find_owner(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record,
		       struct owner *owner)
{
	struct thread *thread = traced_thread(stitcher, record->head.tid);

	if (!thread || record->head.small >= stitcher->config.probe_count)
		return false;
	/* A probe can be preempted after reading the clock, and its CPU be another's by now. */
	if (cpu != NO_CPU && stitcher->record_ts >= stitcher->cpus[cpu].switched_ts)
		cpus__see_running(stitcher, cpu, thread);
	/* It is back in its own code, so any call that is open has lost its return. */
	if (cpu != NO_CPU) {
		calls__abandon(stitcher, thread, UNFINISHED_LOST);
		thread->call_may_be_unseen = thread->entry_may_be_lost = false;
	}
	*owner = (struct owner){ thread, &thread->spans, record->goroutine };
	if (owner->goroutine)
		owner->stack = idmap__get(&thread->process->goroutines, owner->goroutine);
	if (!owner->stack)
		owner->stack = idmap__put_new(&thread->process->goroutines, owner->goroutine,
					      sizeof(*owner->stack));
	return owner->stack;
}

static void release_owner(struct stitcher *stitcher, struct owner *owner)
{
	struct process *process = owner->thread->process;

	if (!owner->goroutine || depth_of(owner))
		return;
	if (owner->stack->lane)
		slices__free_lane(&process->goroutine_lanes, owner->stack->lane, stitcher->now);
	spans__free_goroutine(idmap__remove(&process->goroutines, owner->goroutine));
}

/* With no frames kept, a jump into a part is known by the mark of its head just before it. */
static bool continues_last_instant(struct thread *thread, const struct probe_info *probe,
				   const struct record_probe *record)
{
	struct function_entry last = thread->last_head;

	if (!record->stack_pointer)
		return false;
	thread->last_head =
		(struct function_entry){ probe->is_part ? NULL : probe->name, record->stack_pointer,
					 record->return_address };
	return probe->is_part && last.name == probe->name &&
	       last.stack_pointer == record->stack_pointer &&
	       last.return_address == record->return_address;
}

static void emit_instant(struct stitcher *stitcher, struct thread *thread,
			 const struct record_probe *record)
{
	const struct probe_info *probe = &stitcher->config.probes[record->head.small];
	struct event event = {
		.kind = EVENT_INSTANT,
		.tid = thread->tid,
		.slice = { .name = probe->name,
			   .kind = probe->is_usdt ? SLICE_USDT : SLICE_FUNCTION },
	};
	struct probe_args args;

	if (continues_last_instant(thread, probe, record))
		return;
	describe_args(probe, record, &args, &event);
	emit(stitcher, &event);
	stitcher->totals.spans++;
}

void spans__probe(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record)
{
	uint8_t roles = record->head.flags;
	const struct name *name;
	struct owner owner;

	if (!find_owner(stitcher, cpu, record, &owner))
		return;
	name = stitcher->config.probes[record->head.small].name;
	if (roles & SITE_INSTANT)
		emit_instant(stitcher, owner.thread, record);
	if (roles & SITE_USDT_BEGIN)
		begin(stitcher, &owner, (struct frame){ .name = name, .kind = SLICE_USDT }, record);
	if (roles & SITE_USDT_END)
		end_named(stitcher, &owner, SLICE_USDT, name);
	if (roles & SITE_ENTRY)
		enter_function(stitcher, &owner, record);
	if (roles & SITE_EXIT)
		exit_function(stitcher, &owner, record);
	release_owner(stitcher, &owner);
}

/* The depth of the frame that an earlier report of this call opened, or 0. */
static size_t reported_depth(const struct owner *owner, const struct record_probe *record)
{
	size_t depth = depth_of(owner);

	while (depth && frame_at(owner, depth - 1)->kernel_start_ts != record->start_ts)
		depth--;
	return depth;
}

void spans__held(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record)
{
	bool has_returned = record->head.type == RECORD_SPAN;
	uint64_t start_ns = trace_time(stitcher, record->start_ts);
	struct owner owner;
	size_t depth;

	if (!find_owner(stitcher, cpu, record, &owner))
		return;
	depth = reported_depth(&owner, record);
	/* A report can cross with the call's return, or tell of a frame from before an exec. */
	if (!depth && (has_returned ||
		       (!owner.thread->in_call && start_ns != owner.thread->returned_span_ts &&
			start_ns >= owner.thread->span_floor && !owner.thread->exiting)))
		depth = enter_function(stitcher, &owner, record) ? depth_of(&owner) : 0;
	if (depth && has_returned) {
		abandon_above(stitcher, &owner, depth, UNFINISHED_UNWOUND);
		end_top(stitcher, &owner, record);
		owner.thread->returned_span_ts = start_ns;
	}
	release_owner(stitcher, &owner);
}

/* The thread's exit or exec comes next, and ends it. */
void spans__left(struct stitcher *stitcher, const struct record_probe *record)
{
	struct owner owner;

	if (!find_owner(stitcher, NO_CPU, record, &owner)) {
		stitcher->totals.omitted[OMITTED_OPEN_SPANS]++;
		return;
	}
	if (trace_time(stitcher, record->start_ts) < owner.thread->span_floor)
		stitcher->totals.omitted[OMITTED_OPEN_SPANS]++;
	else if (!reported_depth(&owner, record) && !owner.thread->in_call)
		enter_function(stitcher, &owner, record);
	release_owner(stitcher, &owner);
}

void spans__mark(struct stitcher *stitcher, struct thread *thread, bool begins,
		 const struct name *name)
{
	struct owner owner = { thread, &thread->spans, 0 };

	if (thread->in_call) {
		thread->deferred_mark = begins ? WEFT_SPAN_BEGIN : WEFT_SPAN_END;
		thread->deferred_name = name;
	} else if (begins) {
		begin(stitcher, &owner, (struct frame){ .name = name, .kind = SLICE_MARK }, NULL);
	} else if (!end_named(stitcher, &owner, SLICE_MARK, name)) {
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
	calls__abandon(stitcher, thread, why);
	abandon_above(stitcher, &(struct owner){ thread, &thread->spans, 0 }, 0, why);
	thread->deferred_mark = 0;
	thread->exec_ends_spans = false;
}

void spans__abandon_goroutines(struct stitcher *stitcher, struct thread *thread,
			       enum unfinished why)
{
	struct process *process = thread->process;
	struct span_stack *stack;

	idmap__for_each (&process->goroutines, stack) {
		abandon_above(stitcher, &(struct owner){ thread, stack, 0 }, 0, why);
		slices__free_lane(&process->goroutine_lanes, stack->lane, stitcher->now);
	}
	idmap__clear(&process->goroutines, spans__free_goroutine);
}
