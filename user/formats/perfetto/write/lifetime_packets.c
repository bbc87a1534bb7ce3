#include "formats/perfetto/write/lifetime_packets.h"

#include <stdio.h>

#include "base/log.h"
#include "formats/perfetto/write/drawn_packets.h"

/* Perfetto sorts groups by name, and this one belongs below "Critical path". */
#define OVERVIEW_GROUP_NAME "Processes"
#define OVERVIEW_TRACK_NAME "Lifetimes"
#define OVERVIEW_CATEGORY "overview"

/* How many lanes had ended before `ts`. */
static size_t count_free_lanes(const struct lifetime_packets *packets, uint64_t ts)
{
	size_t low = 0, high = packets->lanes.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (packets->lanes.items[middle].end_ns < ts)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int describe_lane(const struct lifetime_packets *packets, uint32_t number, uint64_t ts,
			 struct buffer *out)
{
	char name[sizeof(OVERVIEW_GROUP_NAME) + TRACK_SUFFIX_SIZE];
	int error = 0;

	snprintf(name, sizeof(name), OVERVIEW_GROUP_NAME "%s", packets->suffix);
	if (!number)
		error = drawn_packets__track(TRACK_OVERVIEW, 0, name, ts, out);
	return error ? error
		     : drawn_packets__track(TRACK_OVERVIEW_LANE(number), TRACK_OVERVIEW,
					    OVERVIEW_TRACK_NAME, ts, out);
}

/*
 * Slices come in the order of their ends. Taking the lane that was freed last then needs no more
 * lanes than there were processes alive at once. A viewer joins the lanes into one track.
 */
static int add_to_overview(struct lifetime_packets *packets, const struct drawn_slice *slice,
			   struct buffer *out)
{
	size_t free_count = count_free_lanes(packets, slice->begin_ns);
	struct overview_lane lane = { slice->end_ns, (uint32_t)packets->lanes.count };
	struct drawn_slice copy = *slice;
	int error = 0;

	if (free_count) {
		lane.number = packets->lanes.items[free_count - 1].number;
		vector__remove(&packets->lanes, &packets->lanes.items[free_count - 1]);
	} else {
		error = describe_lane(packets, lane.number, slice->begin_ns, out);
	}
	if (!error && vector__append(&packets->lanes, lane))
		return log__out_of_memory();
	copy.category = OVERVIEW_CATEGORY;
	return error ? error : drawn_packets__slice(&copy, TRACK_OVERVIEW_LANE(lane.number), out);
}

static int add_lifetime(struct lifetime_packets *packets, const struct lifetime *lifetime,
			struct buffer *out)
{
	uint64_t parent;
	int error = task_packets__track_of_process(packets->tasks, lifetime->process, &parent, out);

	if (!error)
		error = drawn_packets__track(TRACK_LIFETIME(parent), parent, LIFETIME_TRACK_NAME,
					     lifetime->slice.begin_ns, out);
	if (!error)
		error = drawn_packets__slice(&lifetime->slice, TRACK_LIFETIME(parent), out);
	return error ? error : add_to_overview(packets, &lifetime->slice, out);
}

int lifetime_packets__follow(struct lifetime_packets *packets, const struct event *event,
			     struct buffer *out)
{
	struct lifetime ended;

	return lifetimes__follow(&packets->lifetimes, event, &ended)
		       ? add_lifetime(packets, &ended, out)
		       : 0;
}

int lifetime_packets__add_open(struct lifetime_packets *packets, const struct live_process *process,
			       struct buffer *out)
{
	struct lifetime open;

	return lifetimes__take_open(&packets->lifetimes, process, &open)
		       ? add_lifetime(packets, &open, out)
		       : 0;
}

void lifetime_packets__free(struct lifetime_packets *packets)
{
	vector__free(&packets->lanes);
}
