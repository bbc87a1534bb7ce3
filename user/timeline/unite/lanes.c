#include "timeline/unite/lanes.h"

#include "base/log.h"
#include "timeline/unite/slices.h"

struct shared_lane {
	struct shared_stack slices;
	struct event end; /* for what has to be ended without its own */
	uint64_t key, name_key;
	uint32_t flow; /* each recording has its own number for an operation */
};

/* Its twin's lane, or else its own number, or else the first that is free. NULL if none is. */
static struct shared_lane *choose_lane(struct story *story, struct shared_lanes *lanes,
				       struct event begin, uint32_t pid)
{
	uint64_t name_key = (uint64_t)begin.tid << 32 | begin.slice.name->id;
	struct shared_lane *lane = idmap__get(&lanes->latest, name_key);

	if (lane && !shared_slices__are_held(story, &lane->slices) &&
	    shared_slices__have_twin(story, &lane->slices, &begin))
		return lane;
	for (uint16_t next = 1; idmap__get(&lanes->by_key, event__lane_key(&begin, pid)); next++) {
		if (!next)
			return NULL;
		begin.slice.lane = next;
	}
	lane = idmap__put_new(&lanes->by_key, event__lane_key(&begin, pid), sizeof(*lane));
	if (!lane || idmap__put(&lanes->latest, name_key, lane)) {
		story->error = log__out_of_memory();
		return NULL;
	}
	*lane = (struct shared_lane){ .end = begin,
				      .key = event__lane_key(&begin, pid),
				      .name_key = name_key };
	return lane;
}

static void free_lane(void *lane)
{
	shared_slices__free(&((struct shared_lane *)lane)->slices);
	free(lane);
}

static void let_go_of_lane(struct shared_lanes *lanes, uint64_t held_key)
{
	struct shared_lane *lane = idmap__remove(&lanes->held, held_key);

	if (lane->slices.held.count)
		return;
	if (idmap__get(&lanes->latest, lane->name_key) == lane)
		idmap__remove(&lanes->latest, lane->name_key);
	free_lane(idmap__remove(&lanes->by_key, lane->key));
}

void shared_lanes__put(struct story *story, struct shared_lanes *lanes, struct event event,
		       uint32_t pid)
{
	uint64_t held_key =
		(uint64_t)story->recording << LANE_KEY_BITS | event__lane_key(&event, pid);
	struct shared_lane *lane = idmap__get(&lanes->held, held_key);

	if (!lane && event.kind == EVENT_SLICE_BEGIN) {
		lane = choose_lane(story, lanes, event, pid);
		if (lane && idmap__put(&lanes->held, held_key, lane))
			story->error = log__out_of_memory();
	}
	if (!lane || story->error)
		return;
	event.slice.lane = lane->end.slice.lane;
	if (!lane->flow)
		lane->flow = event.slice.flow;
	if (event.slice.flow)
		event.slice.flow = lane->flow;
	shared_slices__put(story, &lane->slices, &event);
	if (!shared_slices__are_held(story, &lane->slices))
		let_go_of_lane(lanes, held_key);
}

void shared_lanes__leave(struct story *story, struct shared_lanes *lanes)
{
	/* A removal may move a later entry into the slot, so the slot is looked at again. */
	for (size_t i = 0; i < lanes->held.capacity; i++) {
		const struct idmap_slot *slot = &lanes->held.slots[i];

		while (slot->value && slot->key >> LANE_KEY_BITS == story->recording) {
			struct shared_lane *lane = slot->value;

			shared_slices__release(story, &lane->slices, lane->end, THIS_RECORDING);
			let_go_of_lane(lanes, slot->key);
		}
	}
}

void shared_lanes__free(struct shared_lanes *lanes)
{
	idmap__clear(&lanes->by_key, free_lane);
	idmap__clear(&lanes->held, NULL);
	idmap__clear(&lanes->latest, NULL);
}
