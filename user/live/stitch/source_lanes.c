#include "live/stitch/source_lanes.h"

#include <errno.h>
#include <stdlib.h>

struct lane {
	uint16_t number;
	struct lane *next_free;
};

struct track_lanes {
	struct idmap by_key;
	struct lane *first_free;
	uint16_t count;
};

uint16_t source_lanes__find(const struct idmap *lanes, uint64_t track, uint64_t key)
{
	const struct track_lanes *of_track = idmap__get(lanes, track);
	const struct lane *lane = of_track ? idmap__get(&of_track->by_key, key) : NULL;

	return lane ? lane->number : 0;
}

int source_lanes__take(struct idmap *lanes, uint64_t track, uint64_t key)
{
	struct track_lanes *of_track = idmap__get(lanes, track);
	struct lane *lane;

	if (!of_track)
		of_track = idmap__put_new(lanes, track, sizeof(*of_track));
	if (!of_track)
		return -ENOMEM;
	if (!of_track->first_free) {
		if (of_track->count == UINT16_MAX)
			return 0;
		of_track->first_free = calloc(1, sizeof(*lane));
		if (!of_track->first_free)
			return -ENOMEM;
		of_track->first_free->number = ++of_track->count;
	}
	lane = of_track->first_free;
	if (idmap__put(&of_track->by_key, key, lane))
		return -ENOMEM;
	of_track->first_free = lane->next_free;
	return lane->number;
}

void source_lanes__release(struct idmap *lanes, uint64_t track, uint64_t key)
{
	struct track_lanes *of_track = idmap__get(lanes, track);
	struct lane *lane = of_track ? idmap__remove(&of_track->by_key, key) : NULL;

	if (!lane)
		return;
	lane->next_free = of_track->first_free;
	of_track->first_free = lane;
}

static void free_track(void *value)
{
	struct track_lanes *of_track = value;

	for (struct lane *lane = of_track->first_free, *next; lane; lane = next) {
		next = lane->next_free;
		free(lane);
	}
	idmap__clear(&of_track->by_key, free);
	free(of_track);
}

void source_lanes__clear(struct idmap *lanes)
{
	idmap__clear(lanes, free_track);
}
