#include "timeline/neighbours.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"

void neighbours__find(struct plan *plan)
{
	const struct trace_header *headers = plan->headers.items;

	for (size_t i = 0; i < plan->hosts.count; i++) {
		uint16_t first = 0;

		while (strcmp(headers[first].boot_id, headers[i].boot_id) != 0)
			first++;
		plan->hosts.items[i].machine = first;
		plan->has_neighbours |= first != i;
	}
}

/* NULL unless it is the begin of a mark, an instant or a counter. */
static const struct name *name_of(const struct event *event)
{
	if (event->kind == EVENT_COUNTER)
		return event->counter.name;
	if (event__is_slice(event) && event->kind != EVENT_SLICE_END && event->slice.lane)
		return event->slice.name;
	return NULL;
}

static uint64_t key_of(const struct plan *plan, uint16_t host, const struct name *name)
{
	return (uint64_t)plan->hosts.items[host].machine * MAX_NAMES + name->id;
}

int neighbours__note(struct plan *plan, uint16_t host, const struct event *event)
{
	if (event->tid && name_of(event) &&
	    idmap__put(&plan->own_marks, key_of(plan, host, name_of(event)), plan))
		return log__out_of_memory();
	return 0;
}

static bool is_marked_by_neighbour(const struct plan *plan, uint16_t host,
				   const struct event *event)
{
	const struct name *name = name_of(event);

	if (event->tid || !name)
		return false;
	/* A step of an operation stays or goes with that operation. */
	if (event__is_slice(event) && event->slice.kind > SLICE_OPERATION)
		return false;
	return idmap__get(&plan->own_marks, key_of(plan, host, name));
}

/* `lanes` holds how many overheard slices are open on each. */
int neighbours__is_overheard(const struct plan *plan, uint16_t host, const struct event *event,
			     struct idmap *lanes)
{
	uint64_t lane = 0;
	uintptr_t depth = 0;

	if (event__is_slice(event) && event->slice.lane && event->slice.kind != SLICE_FUNCTION) {
		lane = (uint64_t)host << LANE_KEY_BITS | event__lane_key(event, 0);
		depth = (uintptr_t)idmap__remove(lanes, lane);
	}
	if (!depth && !is_marked_by_neighbour(plan, host, event))
		return 0;
	if (event->kind == EVENT_SLICE_BEGIN)
		depth++;
	else if (event->kind == EVENT_SLICE_END)
		depth--;
	if (depth && idmap__put(lanes, lane, (void *)depth))
		return log__out_of_memory();
	return 1;
}
