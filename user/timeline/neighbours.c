/*
 * Containers on one kernel are separate hosts, but their recorders overhear each other's marks. A
 * mark from outside a host is left to the neighbour whose own task marks that name, if one does.
 */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "timeline/plan.h"

void neighbours__find(struct timeline *timeline)
{
	const struct trace_header *headers = HEADERS_OF(timeline);

	for (size_t i = 0; i < HOST_COUNT(timeline); i++) {
		uint16_t first = 0;

		while (strcmp(headers[first].boot_id, headers[i].boot_id) != 0)
			first++;
		HOSTS_OF(timeline)[i].machine = first;
		timeline->has_neighbours |= first != i;
	}
}

/* NULL unless it is the begin of a mark, an instant or a counter. */
static const struct name *name_of(const struct event *event)
{
	if (event->kind == EVENT_COUNTER)
		return event->counter.name;
	return event__is_slice(event) && event->kind != EVENT_SLICE_END && event->slice.lane
		       ? event->slice.name
		       : NULL;
}

static uint64_t key_of(const struct timeline *timeline, uint16_t host, const struct name *name)
{
	return (uint64_t)HOSTS_OF(timeline)[host].machine * MAX_NAMES + name->id;
}

int neighbours__note(struct timeline *timeline, uint16_t host, const struct event *event)
{
	if (event->tid && name_of(event) &&
	    idmap__put(&timeline->own_marks, key_of(timeline, host, name_of(event)), timeline))
		return log__out_of_memory();
	return 0;
}

int neighbours__is_overheard(const struct timeline *timeline, uint16_t host,
			     const struct event *event, struct idmap *lanes)
{
	bool is_lane =
		event__is_slice(event) && event->slice.lane && event->slice.kind != SLICE_FUNCTION;
	uint64_t lane = is_lane ? (uint64_t)host << LANE_KEY_BITS | event__lane_key(event, 0) : 0;
	uintptr_t depth = is_lane ? (uintptr_t)idmap__remove(lanes, lane) : 0;

	if (!depth &&
	    (event->tid || !name_of(event) || (is_lane && event->slice.kind > SLICE_OPERATION) ||
	     !idmap__get(&timeline->own_marks, key_of(timeline, host, name_of(event)))))
		return 0;
	depth += (uintptr_t)((event->kind == EVENT_SLICE_BEGIN) - (event->kind == EVENT_SLICE_END));
	return depth && idmap__put(lanes, lane, (void *)depth) ? log__out_of_memory() : 1;
}
