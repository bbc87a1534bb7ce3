/* Pairs the ends of slices, and tallies syscalls, spans and operations. */
#include <errno.h>

#include "analysis/state.h"
#include "base/util.h"

#define MAX_DEPTH 1024

struct open_slice {
	const struct name *name;
	uint8_t kind;
	bool began_counted;
	uint32_t tid;
	uint64_t start_ns, counted_at_start;
	struct split time_at_start;   /* of a span */
	struct open_phase *phase;     /* of a phase */
	uint64_t input_ns, output_ns; /* of an operation */
};

static uint64_t lane_key(const struct analysis *analysis, const struct event *event)
{
	const struct live_thread *thread = event->slice.kind == SLICE_FUNCTION
						   ? idmap__get(&analysis->threads, event->tid)
						   : NULL;

	return (uint64_t)(thread ? thread->row.pid : 0) << 32 |
	       (uint64_t)slice_kind__lanes(event->slice.kind) << 16 | event->slice.lane;
}

/* The open slices of the event's lane, or else of its thread. NULL if it has no list. */
static struct buffer *slices_of(struct analysis *analysis, const struct event *event,
				struct live_thread **thread)
{
	*thread = event->slice.lane ? NULL : idmap__get(&analysis->threads, event->tid);
	if (event->slice.lane)
		return idmap__get(&analysis->lanes, lane_key(analysis, event));
	return *thread ? &(*thread)->slices : NULL;
}

void durations__begin(struct analysis *analysis, const struct event *event)
{
	struct live_thread *thread;
	struct buffer *slices = slices_of(analysis, event, &thread);
	struct open_slice *slice;

	if (!slices && event->slice.lane)
		slices = idmap__put_new(&analysis->lanes, lane_key(analysis, event),
					sizeof(*slices));
	if (!slices || BUFFER_COUNT(slices, struct open_slice) == MAX_DEPTH)
		return;
	slice = buffer__extend(slices, sizeof(*slice));
	if (!slice) {
		analysis__check(analysis, -ENOMEM);
		return;
	}
	*slice = (struct open_slice){ .name = event->slice.name,
				      .kind = event->slice.kind,
				      .began_counted = is_counting(analysis),
				      .tid = event->tid,
				      .start_ns = analysis->now,
				      .counted_at_start = analysis->clocks.counted };
	if (thread && slice->kind != SLICE_SYSCALL)
		slice->time_at_start = split__of_thread(analysis, thread);
	if (slice->kind == SLICE_PHASE)
		slice->phase = phases__begin(analysis, slice->name);
}

static void add_duration(struct analysis *analysis, struct histogram **histogram, uint64_t ns)
{
	if (!*histogram)
		*histogram = calloc(1, sizeof(**histogram));
	analysis__check(analysis, *histogram ? histogram__add(*histogram, ns) : -ENOMEM);
}

static void tally_slice(struct analysis *analysis, struct live_thread *thread,
			const struct open_slice *slice, struct instance instance, bool failed)
{
	enum tally_kind kind = slice->kind == SLICE_SYSCALL	? TALLY_SYSCALLS
			       : slice->kind == SLICE_OPERATION ? TALLY_OPERATIONS
								: TALLY_SPANS;
	enum slow_kind slow = kind == TALLY_SYSCALLS ? SLOW_SYSCALLS : SLOW_SPANS;
	struct tally *tally = analysis__tally(analysis, kind, slice->name);
	struct split time = { 0 };

	if (!tally)
		return;
	tally->count++;
	tally->errors += failed;
	tally->unfinished += instance.is_unfinished;
	analysis__check(analysis, histogram__add(&tally->durations, instance.duration_ns));
	if (instance.duration_ns > analysis->report->slowest[slow][MAX_SLOWEST - 1].duration_ns)
		analysis__note_slow(analysis, slow, instance);
	if (kind == TALLY_OPERATIONS) {
		add_duration(analysis, &tally->input, slice->input_ns);
		add_duration(analysis, &tally->output, slice->output_ns);
	} else if (kind == TALLY_SPANS) {
		/* Nothing is known of a goroutine, or of a thread that is not traced. */
		if (thread)
			time = split__since(split__of_thread(analysis, thread),
					    &slice->time_at_start);
		time.ns[PART_OTHER] += instance.duration_ns - split__total(&time);
		split__add(&tally->time, &time);
	}
}

static bool has_arg(const struct event *event, enum known_name key)
{
	for (uint8_t i = 0; event && i < event->slice.arg_count; i++)
		if (event->slice.args[i].key == &known_names[key])
			return true;
	return false;
}

/* `end` is NULL for a slice that is still open. */
static void end_top(struct analysis *analysis, struct live_thread *thread, struct buffer *slices,
		    const struct event *end)
{
	size_t depth = BUFFER_COUNT(slices, struct open_slice) - 1;
	struct open_slice *slice = &BUFFER_ITEMS(slices, struct open_slice)[depth];
	struct instance instance;

	instance.name = slice->name;
	instance.tid = slice->tid;
	instance.start_ns = slice->start_ns;
	instance.duration_ns = analysis->clocks.counted - slice->counted_at_start;
	instance.is_unfinished = !end || has_arg(end, NAME_UNFINISHED);
	instance.thread[0] = '\0';
	slices->size -= sizeof(*slice);
	if (end && end->slice.cut_ns && slice->kind == SLICE_SYSCALL)
		instance.duration_ns =
			MIN(instance.duration_ns, end->slice.cut_ns - slice->start_ns);
	if (slice->kind == SLICE_PHASE)
		phases__end(analysis, slice->phase, instance.is_unfinished);
	else if (slice->kind == SLICE_OPERATION_INPUT && depth)
		slice[-1].input_ns += instance.duration_ns;
	else if (slice->kind == SLICE_OPERATION_OUTPUT && depth)
		slice[-1].output_ns += instance.duration_ns;
	else if (slice->began_counted || instance.duration_ns)
		tally_slice(analysis, thread, slice, instance, has_arg(end, NAME_ERRNO));
}

void durations__end(struct analysis *analysis, const struct event *event)
{
	struct live_thread *thread;
	struct buffer *slices = slices_of(analysis, event, &thread);

	if (!slices || !slices->size)
		return;
	end_top(analysis, thread, slices, event);
	if (event->slice.lane && !slices->size) {
		buffer__free(slices);
		free(idmap__remove(&analysis->lanes, lane_key(analysis, event)));
	}
}

/* A probe with no duration still has a count. */
void durations__instant(struct analysis *analysis, const struct event *event)
{
	if (event->slice.kind != SLICE_MARK && is_counting(analysis))
		tally_slice(
			analysis, NULL,
			&(struct open_slice){ .name = event->slice.name, .kind = SLICE_FUNCTION },
			(struct instance){ 0 }, false);
}

void durations__end_open(struct analysis *analysis, struct live_thread *thread,
			 struct buffer *slices)
{
	while (slices->size)
		end_top(analysis, thread, slices, NULL);
	buffer__free(slices);
}
