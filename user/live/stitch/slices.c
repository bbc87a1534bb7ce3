/* What syscalls, spans and marks share: late begins, ends without a result, and lanes. */
#include "base/util.h"
#include "live/stitch/state.h"

#define LANE_IN_USE UINT64_MAX

void slices__begin(struct stitcher *stitcher, struct event *event, uint64_t late_ts, uint64_t floor)
{
	event->ts = MAX(MAX(late_ts, floor), stitcher->watermark + 1);
	stitcher->totals.omitted[OMITTED_RETIMED] += late_ts && late_ts < stitcher->watermark;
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
		[UNFINISHED_TAIL_CALL] = "left by a tail call",
		[UNFINISHED_CROWDED] = "too many open",
	};

	return arg__text(NAME_UNFINISHED, reasons[why]);
}

void slices__abandon(struct stitcher *stitcher, struct thread *thread, struct event event,
		     enum unfinished why)
{
	struct arg reason = slices__reason(why);
	uint64_t cut_ns = 0;

	if (why == UNFINISHED_LOST && !event.slice.lane)
		cut_ns = MAX(gaps__trusted_until(stitcher, thread), thread->slice_floor);
	event.kind = EVENT_SLICE_END;
	event.slice.args = &reason;
	event.slice.arg_count = 1;
	event.slice.cut_ns = cut_ns < stitcher->record_ts ? cut_ns : 0;
	emit(stitcher, &event);
	thread->slice_floor = event.slice.cut_ns ? event.slice.cut_ns : event.ts;
}

uint16_t slices__take_lane(struct buffer *lanes, uint64_t ts)
{
	size_t count = BUFFER_COUNT(lanes, uint64_t), lane = 0;

	while (lane < count && BUFFER_ITEMS(lanes, uint64_t)[lane] >= ts)
		lane++;
	if (lane == count && (count == UINT16_MAX || !buffer__extend(lanes, sizeof(uint64_t))))
		return 0;
	BUFFER_ITEMS(lanes, uint64_t)[lane] = LANE_IN_USE;
	return (uint16_t)(lane + 1);
}

void slices__free_lane(struct buffer *lanes, uint16_t lane, uint64_t ts)
{
	BUFFER_ITEMS(lanes, uint64_t)[lane - 1] = ts;
}
