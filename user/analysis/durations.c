#include "analysis/durations.h"

#include <errno.h>

#include "analysis/phases.h"
#include "analysis/slowest.h"
#include "analysis/span_args.h"
#include "analysis/tallies.h"
#include "analysis/thread_time.h"

static struct timed_slice *timed_at(const struct host_analysis *analysis,
				    const struct slice_stack *stack, uint32_t index)
{
	return slot_of(state__slice_at(analysis->state, stack, index), analysis->slot.slice);
}

static uint64_t aside_so_far(const struct timed_thread *thread)
{
	return thread->row.aside.ns[PART_INPUT] + thread->row.aside.ns[PART_LOCK];
}

void durations__start_timing(struct host_analysis *analysis, struct timed_thread *thread,
			     struct timed_slice *slice, const struct event *begin)
{
	slice->name = begin->slice.name;
	slice->kind = begin->slice.kind;
	slice->began_counted = host_analysis__is_counting(analysis);
	slice->tid = begin->tid;
	slice->entry = thread ? thread->row.entry : host_analysis__entry(analysis, begin->tid);
	slice->start_ns = analysis->now;
	slice->counted_at_start = analysis->clocks.counted;
	if (thread && slice->kind == SLICE_SYSCALL) {
		slice->idle_at_start = thread->row.time.share_ns[SHARE_IDLE];
		slice->aside_at_start = aside_so_far(thread);
	} else if (thread) {
		slice->time_at_start = thread_time__of_thread(analysis, thread);
		thread->open_spans++;
	}
	if (slice->kind == SLICE_SYSCALL)
		host_analysis__check(analysis, transfers__begin(&analysis->report->transfers, begin,
								&slice->transfer));
	if (slice->kind == SLICE_PHASE)
		slice->phase = phases__begin(analysis, slice->name);
}

void durations__begin(struct host_analysis *analysis, const struct event *event)
{
	struct timed_thread *thread =
		event->slice.lane ? NULL : host_analysis__thread(analysis, event->tid);

	if (thread || event->slice.lane)
		durations__start_timing(analysis, thread,
					slot_of(analysis->state->slice, analysis->slot.slice),
					event);
}

static void add_duration(struct host_analysis *analysis, struct histogram *histogram, uint64_t ns,
			 bool is_partial)
{
	if (is_partial)
		histogram__add_to_total(histogram, ns);
	else
		host_analysis__check(analysis, histogram__add(histogram, ns));
}

static void add_wait(struct host_analysis *analysis, struct histogram **histogram, uint64_t ns,
		     bool is_partial)
{
	if (!*histogram)
		*histogram = calloc(1, sizeof(**histogram));
	if (*histogram)
		add_duration(analysis, *histogram, ns, is_partial);
	else
		host_analysis__check(analysis, -ENOMEM);
}

/*
 * Makes the parts add up to the duration. The excess of a slice that was cut lay in a gap,
 * where time is "other" or running, so it is taken from those first.
 */
static void fit_split(struct split *time, uint64_t duration_ns)
{
	static const int latest_first[PARTS] = { PART_OTHER, PART_RUNNING, PART_RUNNABLE,
						 PART_INPUT, PART_OUTPUT,  PART_LOCK,
						 PART_CHILD, PART_SLEEP };
	uint64_t total = split__total(time);

	for (int i = 0; i < PARTS && total > duration_ns; i++) {
		uint64_t taken = MIN(time->ns[latest_first[i]], total - duration_ns);

		time->ns[latest_first[i]] -= taken;
		total -= taken;
	}
	time->ns[PART_OTHER] += duration_ns - total;
}

static enum tally_kind tally_kind_of(const struct timed_slice *slice)
{
	if (slice->kind == SLICE_SYSCALL)
		return TALLY_SYSCALLS;
	return slice->kind == SLICE_OPERATION ? TALLY_OPERATIONS : TALLY_SPANS;
}

/* Empty where the thread's time is not known. */
static struct split time_in_span(const struct host_analysis *analysis,
				 const struct timed_thread *thread, const struct timed_slice *slice)
{
	/* A goroutine has no thread, and neither has a slice of a thread that is not traced. */
	if (!thread)
		return (struct split){ 0 };
	/* An app's slice may outlast its thread, and find another under the same tid. */
	if (thread->row.start_ns > slice->start_ns && split__total(&slice->time_at_start))
		return (struct split){ 0 };
	return split__since(thread_time__of_thread(analysis, thread), &slice->time_at_start);
}

/* An idle call is left out of the slowest, and a parked one comes after all others. */
static void weigh_call(struct host_analysis *analysis, const struct timed_thread *thread,
		       const struct timed_slice *slice, struct tally *tally, struct instance *call)
{
	uint64_t aside_ns = MIN(aside_so_far(thread) - slice->aside_at_start, call->duration_ns);

	if (!aside_ns)
		return;
	tally->aside_ns += aside_ns;
	if (thread_time__of_thread(analysis, thread).share_ns[SHARE_IDLE] > slice->idle_at_start)
		call->weight = 0;
	else if (aside_ns > call->duration_ns / 2)
		call->weight = 1;
}

static struct buffer *tally_slice(struct host_analysis *analysis, struct timed_thread *thread,
				  const struct timed_slice *slice, struct instance instance,
				  bool failed)
{
	enum tally_kind kind = tally_kind_of(slice);
	enum slow_kind slow = kind == TALLY_SYSCALLS ? SLOW_SYSCALLS : SLOW_SPANS;
	struct tally *tally = tallies__need(analysis, kind, slice->name);
	/* An unfinished operation is ended when its room is needed, so its length is arbitrary. */
	bool is_partial = kind == TALLY_OPERATIONS && instance.is_unfinished;
	struct instance *listed = NULL;

	if (!tally)
		return NULL;
	tally->count++;
	if (failed)
		tally->errors++;
	if (instance.is_unfinished)
		tally->unfinished++;
	add_duration(analysis, &tally->durations, instance.duration_ns, is_partial);
	instance.weight = instance.duration_ns;
	if (kind == TALLY_SYSCALLS && thread)
		weigh_call(analysis, thread, slice, tally, &instance);
	if (slowest__admits(analysis, slow, instance.weight))
		listed = slowest__add(analysis, slow, instance);
	if (kind == TALLY_OPERATIONS) {
		add_wait(analysis, &tally->input, slice->input_ns, is_partial);
		add_wait(analysis, &tally->output, slice->output_ns, is_partial);
	} else if (kind == TALLY_SPANS) {
		struct split time = time_in_span(analysis, thread, slice);

		fit_split(&time, instance.duration_ns);
		split__add(&tally->time, &time);
	}
	return listed && slow == SLOW_SPANS ? &listed->args : NULL;
}

struct buffer *durations__end_timing(struct host_analysis *analysis, struct timed_thread *thread,
				     const struct timed_slice *slice, struct timed_slice *outer,
				     const struct event *end)
{
	uint64_t cut_ns = end ? end->slice.cut_ns : 0;
	struct instance instance;

	instance.name = slice->name;
	instance.host = analysis->index;
	instance.tid = slice->tid;
	instance.start_ns = slice->start_ns;
	instance.duration_ns = analysis->clocks.counted - slice->counted_at_start;
	instance.is_unfinished = !end || event__has_arg(end, NAME_UNFINISHED);
	instance.is_throttled = false;
	instance.entry = slice->entry;
	instance.args = (struct buffer){ 0 };
	if (thread && thread->open_spans && slice->kind != SLICE_SYSCALL)
		thread->open_spans--;
	if (cut_ns)
		instance.duration_ns =
			MIN(instance.duration_ns, cut_ns - MIN(cut_ns, slice->start_ns));
	if (slice->transfer.kind)
		host_analysis__check(analysis,
				     transfers__end(&analysis->report->transfers, &slice->transfer,
						    end, instance.duration_ns,
						    slice->began_counted || instance.duration_ns));
	if (slice->kind == SLICE_PHASE)
		phases__end(analysis, slice->phase, instance.is_unfinished, cut_ns);
	else if (slice->kind == SLICE_OPERATION_INPUT && outer)
		outer->input_ns += instance.duration_ns;
	else if (slice->kind == SLICE_OPERATION_OUTPUT && outer)
		outer->output_ns += instance.duration_ns;
	else if (slice->began_counted || instance.duration_ns)
		return tally_slice(analysis, thread, slice, instance,
				   end && event__has_arg(end, NAME_ERRNO));
	return NULL;
}

static void end_at(struct host_analysis *analysis, struct timed_thread *thread,
		   const struct slice_stack *stack, uint32_t index, const struct event *end)
{
	const struct timed_slice *slice = timed_at(analysis, stack, index);
	struct buffer *args;

	if (!slice->name)
		return;
	args = durations__end_timing(analysis, thread, slice,
				     index ? timed_at(analysis, stack, index - 1) : NULL, end);
	if (args)
		host_analysis__check(
			analysis,
			span_args__add_recorded(
				args, stack, state__slice_at(analysis->state, stack, index), end));
}

void durations__end(struct host_analysis *analysis, const struct event *event)
{
	const struct state *state = analysis->state;

	if (state->slice)
		end_at(analysis,
		       event->slice.lane ? NULL : host_analysis__thread(analysis, event->tid),
		       state->stack, state->stack->depth, event);
}

/* A probe with no duration still has a count. */
void durations__instant(struct host_analysis *analysis, const struct event *event)
{
	if (event->slice.kind != SLICE_MARK && host_analysis__is_counting(analysis))
		tally_slice(
			analysis, NULL,
			&(struct timed_slice){ .name = event->slice.name, .kind = SLICE_FUNCTION },
			(struct instance){ 0 }, false);
}

void durations__end_open(struct host_analysis *analysis, struct timed_thread *thread,
			 const struct slice_stack *stack)
{
	for (uint32_t i = stack->depth; i--;)
		end_at(analysis, thread, stack, i, NULL);
}

void durations__finish(struct host_analysis *analysis)
{
	const struct live_track *track;

	TAILQ_FOREACH (track, &analysis->state->hosts[analysis->index].tracks, link)
		if (track->is_lane)
			durations__end_open(analysis, NULL, &track->stack);
}
