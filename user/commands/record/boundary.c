#include "commands/record/boundary.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/util.h"
#include "model/clone.h"
#include "model/moment.h"

/* With the writer's own delay, this keeps an event within a second of the file. */
#define MAX_HOLD_NS (250 * NS_PER_MS)
#define MAX_HELD_BYTES (32 * MIB)
/* Naming may never catch up, and pieces must still end. */
#define MAX_POSTPONEMENT_NS (5 * NS_PER_S)
/* The census that follows a gap, and ends the slices that it cut, comes about this soon. */
#define CENSUS_DELAY_NS (200 * NS_PER_MS)

struct held_event {
	struct held_event *next;
	uint64_t heard_at;
	size_t size;
	struct event event; /* its payload follows */
};

void boundary__follow(struct boundary *boundary, const struct event *event)
{
	if (event->kind == EVENT_WATERMARK) {
		boundary->watermark = event->ts;
		boundary->stacks_until = event->stacks_until;
		boundary->heard_at = clock__now(CLOCK_MONOTONIC);
	} else if (event->kind == EVENT_GAP_BEGIN) {
		boundary->open_gaps++;
	} else if (event->kind == EVENT_GAP_END) {
		boundary->open_gaps--;
		boundary->last_gap_end = event->ts;
	} else if (event->kind == EVENT_END) {
		boundary->has_ended = true;
	}
}

int boundary__hold(struct boundary *boundary, const struct event *event)
{
	size_t size = sizeof(struct held_event) + event__payload_size(event);
	struct held_event *held = malloc(size);

	if (!held)
		return log__out_of_memory();
	*held = (struct held_event){ NULL, boundary->heard_at, size, *event };
	event__copy_payload(&held->event, held + 1);
	if (boundary->first)
		boundary->last->next = held;
	else
		boundary->first = held;
	boundary->last = held;
	boundary->held_bytes += size;
	return 0;
}

enum boundary_verdict boundary__verdict(const struct boundary *boundary)
{
	bool has_stacks = boundary->stacks_until >= boundary->ts ||
			  boundary->ts - boundary->first_ts > MAX_POSTPONEMENT_NS;
	bool has_cut_slices = !boundary->open_gaps &&
			      boundary->watermark > boundary->last_gap_end + CENSUS_DELAY_NS;
	bool can_wait =
		!boundary->first || (boundary->heard_at - boundary->first->heard_at < MAX_HOLD_NS &&
				     boundary->held_bytes < MAX_HELD_BYTES);

	if (boundary->has_ended || (has_stacks && has_cut_slices))
		return BOUNDARY_STANDS;
	if (can_wait)
		return BOUNDARY_WAITS;
	return has_stacks ? BOUNDARY_STANDS : BOUNDARY_GIVEN_UP;
}

static int release_at(struct boundary *boundary, struct held_event **link, const struct sink *sink)
{
	AUTO_FREE struct held_event *held = *link;

	*link = held->next;
	boundary->held_bytes -= held->size;
	return sink__put(sink, &held->event);
}

/* A reading goes by its end here, since waiting for the next would hold up every rotation. */
static bool belongs_before(const struct event *event, uint64_t ts)
{
	if (event->kind == EVENT_METRICS)
		return event->metrics->end_ns <= ts;
	return event__can_be_late(event) && event__moment(event) <= ts;
}

int boundary__release_late(struct boundary *boundary, const struct sink *sink)
{
	int error = 0;

	for (struct held_event **link = &boundary->first; *link && !error;) {
		if (belongs_before(&(*link)->event, boundary->ts)) {
			error = release_at(boundary, link, sink);
		} else {
			boundary->last = *link;
			link = &(*link)->next;
		}
	}
	return error;
}

int boundary__release(struct boundary *boundary, const struct sink *sink)
{
	int error = 0;

	boundary->ts = 0;
	while (boundary->first && !boundary->ts && !error)
		error = release_at(boundary, &boundary->first, sink);
	return error;
}

void boundary__free(struct boundary *boundary)
{
	while (boundary->first) {
		AUTO_FREE struct held_event *held = boundary->first;

		boundary->first = held->next;
	}
}
