#include "live/stitch/slices.h"

#include "base/util.h"
#include "live/stitch/emit.h"

#define LANE_IN_USE UINT64_MAX

void slices__begin(struct stitcher *stitcher, struct event *event, uint64_t late_ts, uint64_t floor)
{
	event->ts = MAX(MAX(late_ts, floor), stitcher->watermark + 1);
	if (late_ts && late_ts < stitcher->watermark)
		stitcher->totals.omitted[OMITTED_RETIMED]++;
	if (late_ts && event->ts < stitcher->record_ts) {
		stitcher->now = MAX(stitcher->now, event->ts);
		emit_as_stamped(stitcher, event);
	} else {
		emit(stitcher, event);
	}
}

struct arg slices__reason(enum unfinished why)
{
	static const char *const reasons[] = {
		[UNFINISHED_LOST] = "events lost",
		[UNFINISHED_EXIT] = "thread exited",
		[UNFINISHED_EXEC] = "continued as the main thread",
		[UNFINISHED_LEFT] = "left the target",
		[UNFINISHED_REPLACED] = "program replaced by exec",
		[UNFINISHED_UNWOUND] = "no return seen",
		[UNFINISHED_UNENDED] = "no end seen",
		[UNFINISHED_TAIL_CALL] = "left by a tail call",
		[UNFINISHED_CROWDED] = "too many open",
	};

	return arg__text(NAME_UNFINISHED, reasons[why]);
}

/* The last moment at which what is known of the thread can be trusted. */
static uint64_t trusted_until(const struct stitcher *stitcher, const struct thread *thread)
{
	uint64_t remembered = MIN(stitcher->gap_count, REMEMBERED_GAPS);
	uint64_t until = stitcher->record_ts, relevant = 0;

	for (uint64_t i = 0; i < remembered; i++) {
		if (stitcher->gaps[i].end > thread->last_seen) {
			until = MIN(until, stitcher->gaps[i].start);
			relevant++;
		}
	}
	for (uint32_t cpu = 0; cpu < stitcher->config.cpu_count; cpu++)
		if (stitcher->cpus[cpu].in_gap)
			until = MIN(until, stitcher->cpus[cpu].gap_start);
	/* If every remembered gap is since it was seen, the first such gap may be forgotten. */
	return relevant == REMEMBERED_GAPS ? thread->last_seen : MAX(until, thread->last_seen);
}

void slices__abandon(struct stitcher *stitcher, struct thread *thread, struct event event,
		     enum unfinished why)
{
	struct arg reason = slices__reason(why);
	uint64_t cut_ns = 0;

	if (why == UNFINISHED_LOST && !event.slice.lane)
		cut_ns = MAX(trusted_until(stitcher, thread), thread->slice_floor);
	event.kind = EVENT_SLICE_END;
	event.slice.args = &reason;
	event.slice.arg_count = 1;
	event.slice.cut_ns = cut_ns < stitcher->record_ts ? cut_ns : 0;
	emit(stitcher, &event);
	thread->slice_floor = event.slice.cut_ns ? event.slice.cut_ns : event.ts;
}

uint16_t slices__take_lane(struct u64_vector *lanes, uint64_t ts)
{
	size_t count = lanes->count, lane = 0;

	while (lane < count && lanes->items[lane] >= ts)
		lane++;
	if (lane == count && (count == UINT16_MAX || vector__append(lanes, LANE_IN_USE)))
		return 0;
	lanes->items[lane] = LANE_IN_USE;
	return (uint16_t)(lane + 1);
}

void slices__free_lane(struct u64_vector *lanes, uint16_t lane, uint64_t ts)
{
	lanes->items[lane - 1] = ts;
}
