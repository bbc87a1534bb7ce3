#include "live/stitch/probes.h"

#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/lookup.h"
#include "live/stitch/spans.h"

/* Whether an entry into `probe`, in the frame of a call of `open`, goes on with that call. */
static bool continues(const struct probe_info *probe, const struct probe_info *open)
{
	if (probe == open)
		return probe->reenters;
	return probe->is_fragment && !open->is_fragment && probe->name == open->name;
}

/* Returns whether the frame was pushed. */
static bool enter_function(struct stitcher *stitcher, struct span_owner *owner,
			   const struct record_probe *record)
{
	const struct probe_info *probe = &stitcher->config.probes[record->head.small];
	struct span_frame frame = { probe->name,
				    SLICE_FUNCTION,
				    0,
				    record->start_ts,
				    { record->stack_pointer, record->return_address, probe } };
	const struct span_frame *top;

	/* Frames at or below the new one were left by an exception, longjmp or fiber switch. */
	while ((top = spans__top(owner)) && top->place.stack_pointer <= record->stack_pointer) {
		const struct frame_place *place = &top->place;
		bool same_frame = place->function &&
				  place->stack_pointer == record->stack_pointer &&
				  place->return_address == record->return_address;

		if (same_frame && !record->start_ts && continues(probe, place->function))
			return false;
		if (same_frame && place->function != probe)
			break;
		spans__abandon_above(stitcher, owner, spans__depth(owner) - 1, UNFINISHED_UNWOUND);
	}
	return spans__begin(stitcher, owner, frame, record);
}

static bool is_ended_by(const struct stitcher *stitcher, const struct span_frame *frame,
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
static void exit_function(struct stitcher *stitcher, struct span_owner *owner,
			  const struct record_probe *exit)
{
	for (size_t i = spans__depth(owner);
	     i-- > 0 && spans__frame(owner, i)->place.stack_pointer <= exit->stack_pointer;) {
		if (is_ended_by(stitcher, spans__frame(owner, i), exit)) {
			spans__abandon_above(stitcher, owner, i + 1, UNFINISHED_UNWOUND);
			spans__end_top(stitcher, owner, exit);
		}
	}
}

static bool find_owner(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record,
		       struct span_owner *owner)
{
	struct thread *thread = traced_thread(stitcher, record->head.tid);

	if (!thread || record->head.small >= stitcher->config.probe_count)
		return false;
	/* A probe can be preempted after reading the clock, and its CPU be another's by now. */
	if (cpu != NO_CPU && stitcher->record_ts >= stitcher->cpus[cpu].switched_ts)
		cpus__see_running(stitcher, cpu, thread);
	/* It is back in its own code, so any call that is open has lost its return. */
	if (cpu != NO_CPU) {
		slices__abandon_call(stitcher, thread, UNFINISHED_LOST);
		thread->call_may_be_unseen = thread->entry_may_be_lost = false;
	}
	*owner = (struct span_owner){ thread, &thread->spans, record->goroutine };
	if (owner->goroutine)
		owner->stack = idmap__get(&thread->process->goroutines, owner->goroutine);
	if (!owner->stack)
		owner->stack = idmap__put_new(&thread->process->goroutines, owner->goroutine,
					      sizeof(*owner->stack));
	return owner->stack;
}

static void release_owner(struct stitcher *stitcher, struct span_owner *owner)
{
	struct process *process = owner->thread->process;

	if (!owner->goroutine || spans__depth(owner))
		return;
	if (owner->stack->lane)
		slices__free_lane(&process->goroutine_lanes, owner->stack->lane, stitcher->now);
	spans__free_goroutine(idmap__remove(&process->goroutines, owner->goroutine));
}

/* Instants keep no frames, so a jump into a fragment is known by the hit of its head before it. */
static bool continues_last_instant(struct thread *thread, const struct probe_info *probe,
				   const struct record_probe *record)
{
	struct function_entry last = thread->last_head;

	if (!record->stack_pointer)
		return false;
	thread->last_head =
		(struct function_entry){ probe->is_fragment ? NULL : probe->name,
					 record->stack_pointer, record->return_address };
	return probe->is_fragment && last.name == probe->name &&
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
	spans__describe_args(probe, record, &args, &event);
	emit(stitcher, &event);
	stitcher->totals.spans++;
}

void probes__record(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record)
{
	uint8_t roles = record->head.flags;
	const struct name *name;
	struct span_owner owner;

	if (!find_owner(stitcher, cpu, record, &owner))
		return;
	name = stitcher->config.probes[record->head.small].name;
	if (roles & SITE_INSTANT)
		emit_instant(stitcher, owner.thread, record);
	if (roles & SITE_USDT_BEGIN)
		spans__begin(stitcher, &owner,
			     (struct span_frame){ .name = name, .kind = SLICE_USDT }, record);
	if (roles & SITE_USDT_END)
		spans__end_named(stitcher, &owner, SLICE_USDT, name);
	if (roles & SITE_ENTRY)
		enter_function(stitcher, &owner, record);
	if (roles & SITE_EXIT)
		exit_function(stitcher, &owner, record);
	release_owner(stitcher, &owner);
}

/* The depth of the frame that an earlier report of this call opened, or 0. */
static size_t reported_depth(const struct span_owner *owner, const struct record_probe *record)
{
	size_t depth = spans__depth(owner);

	while (depth && spans__frame(owner, depth - 1)->kernel_start_ts != record->start_ts)
		depth--;
	return depth;
}

/* A report of an open call can arrive after its return, or tell of a frame from before an exec. */
static bool may_open_reported(const struct thread *thread, uint64_t start_ns)
{
	if (thread->in_call || thread->exiting)
		return false;
	return start_ns != thread->returned_span_ts && start_ns >= thread->span_floor;
}

void probes__held(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record)
{
	bool has_returned = record->head.type == RECORD_SPAN;
	uint64_t start_ns = trace_time(stitcher, record->start_ts);
	struct span_owner owner;
	size_t depth;

	if (!find_owner(stitcher, cpu, record, &owner))
		return;
	depth = reported_depth(&owner, record);
	if (!depth && (has_returned || may_open_reported(owner.thread, start_ns)) &&
	    enter_function(stitcher, &owner, record))
		depth = spans__depth(&owner);
	if (depth && has_returned) {
		spans__abandon_above(stitcher, &owner, depth, UNFINISHED_UNWOUND);
		spans__end_top(stitcher, &owner, record);
		owner.thread->returned_span_ts = start_ns;
	}
	release_owner(stitcher, &owner);
}

/* The thread's exit or exec comes next, and ends it. */
void probes__left(struct stitcher *stitcher, const struct record_probe *record)
{
	struct span_owner owner;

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
