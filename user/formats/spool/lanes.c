#include "formats/spool/lanes.h"

#include <errno.h>

#include "base/util.h"

/* Older viewers cannot nest much deeper. A deeper slice goes on another lane. */
#define MAX_DEPTH 250
#define NO_ROOM INT64_MIN

static struct lane *lane_at(const struct lanes *lanes, size_t index)
{
	return lanes->all.items[index];
}

static int64_t latest_end(const struct lane *lane)
{
	size_t depth = lane->ends.count;

	if (!depth)
		return INT64_MAX;
	return depth < MAX_DEPTH ? *vector__last(&lane->ends) : NO_ROOM;
}

static void update_room(const struct lane *lane)
{
	int64_t *room = lane->owner->room;
	size_t at = lane->owner->width + lane->index;

	room[at] = lane->owner->is_flat && lane->ends.count ? NO_ROOM : latest_end(lane);
	for (at /= 2; at; at /= 2)
		room[at] = MAX(room[2 * at], room[2 * at + 1]);
}

static int widen(struct lanes *lanes)
{
	size_t width = MAX(2 * lanes->width, 1);
	int64_t *room = reallocarray(lanes->room, 2 * width, sizeof(*room));

	if (!room)
		return -ENOMEM;
	lanes->room = room;
	lanes->width = width;
	for (size_t i = 0; i < 2 * width; i++)
		room[i] = NO_ROOM;
	for (size_t i = 0; i < lanes__count(lanes); i++)
		update_room(lane_at(lanes, i));
	return 0;
}

struct lane *lanes__add(struct lanes *lanes)
{
	uint32_t count = lanes__count(lanes);
	struct lane *lane = calloc(1, sizeof(*lane));

	if (!lane || (count == lanes->width && widen(lanes)) || vector__append(&lanes->all, lane)) {
		free(lane);
		return NULL;
	}
	lane->owner = lanes;
	lane->index = count;
	update_room(lane);
	return lane;
}

void lanes__free(struct lanes *lanes)
{
	for (size_t i = 0; i < lanes__count(lanes); i++) {
		vector__free(&lane_at(lanes, i)->ends);
		free(lane_at(lanes, i));
	}
	vector__free(&lanes->all);
	idmap__clear(&lanes->by_key, NULL);
	free(lanes->room);
}

struct lane *lanes__find(const struct lanes *lanes, int64_t end, uint64_t key)
{
	struct lane *own = idmap__get(&lanes->by_key, key);
	size_t at = 1;

	if (own && latest_end(own) >= end)
		return own;
	if (!lanes->width || lanes->room[1] < end)
		return NULL;
	while (at < lanes->width)
		at = lanes->room[2 * at] >= end ? 2 * at : 2 * at + 1;
	return lane_at(lanes, at - lanes->width);
}

int lane__begin(struct lane *lane, int64_t end, uint64_t key)
{
	lane->key = key;
	if (vector__append(&lane->ends, end) ||
	    (lane->owner->is_flat && key && idmap__put(&lane->owner->by_key, key, lane)))
		return -ENOMEM;
	update_room(lane);
	return 0;
}

void lane__end(struct lane *lane)
{
	lane->ends.count--;
	if (!lane->ends.count && idmap__get(&lane->owner->by_key, lane->key) == lane)
		idmap__remove(&lane->owner->by_key, lane->key);
	update_room(lane);
}
