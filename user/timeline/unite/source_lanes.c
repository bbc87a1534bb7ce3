#include "timeline/unite/source_lanes.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/vector.h"
#include "model/source_args.h"
#include "model/source_terms.h"

#define MIN_SWEPT_CLAIMS 1024

struct claim {
	uint64_t key, last_ts;
	uint32_t owner, open_count;
};

struct moved_slice {
	uint64_t key;
	struct claim *claim;
	struct event event; /* as it is emitted; it points to the next field */
	struct source_event source;
};

bool shared_source_lanes__take(const struct event *event)
{
	const struct source_event *source = event->source;

	return source->lane || (source->type == SOURCE_INSTANT && source->owner == OWNER_DEVICE);
}

static uint64_t key_of(const struct event *event, uint64_t id)
{
	uint64_t words[] = { event__track_key(event), id };

	return hash__words(words, ARRAY_SIZE(words));
}

/* Once no echo of its last event can come, the next recording to speak may have it. */
static bool has_lapsed(const struct story *story, const struct claim *claim)
{
	return !claim->open_count &&
	       (claim->owner == NO_OWNER || claim->last_ts + ECHO_NS < story->now);
}

static void sweep(struct story *story, struct shared_source_lanes *lanes)
{
	AUTO_VECTOR struct u64_vector lapsed = { 0 };
	const struct claim *claim;

	idmap__for_each (&lanes->claims, claim)
		if (has_lapsed(story, claim) && vector__append(&lapsed, claim->key))
			story->error = log__out_of_memory();
	vector__for_each (&lapsed, key)
		free(idmap__remove(&lanes->claims, *key));
	lanes->claims_at_sweep = lanes->claims.count;
}

/* NULL if another recording has it. */
static struct claim *claim_process(struct story *story, struct shared_source_lanes *lanes,
				   struct event event)
{
	struct source_event source = *event.source;
	struct claim *claim;
	uint64_t key;

	source.lane = 0;
	event.source = &source;
	key = key_of(&event, source__count(&source, KEY_PID));
	if (lanes->claims.count >= MAX(2 * lanes->claims_at_sweep, MIN_SWEPT_CLAIMS))
		sweep(story, lanes);
	claim = idmap__get(&lanes->claims, key);
	if (!claim)
		claim = idmap__put_new(&lanes->claims, key, sizeof(*claim));
	if (!claim) {
		story->error = log__out_of_memory();
		return NULL;
	}
	claim->key = key;
	if (has_lapsed(story, claim))
		claim->owner = NO_OWNER;
	if (!story__owns(story, &claim->owner))
		return NULL;
	claim->last_ts = story->now;
	return claim;
}

static bool is_busy(const struct story *story, const struct event *event)
{
	const struct live_track *track =
		state__track(story->state, story->host, event__track_key(event));

	return track && track->stack.depth;
}

static void end_slice(struct story *story, struct shared_source_lanes *lanes, uint64_t key,
		      const struct arg *args, uint8_t arg_count)
{
	AUTO_FREE struct moved_slice *slice = idmap__remove(&lanes->slices, key);

	if (!slice)
		return;
	slice->claim->open_count--;
	slice->claim->last_ts = story->now;
	slice->source.type = SOURCE_END;
	slice->source.name = NULL;
	slice->source.args = args;
	slice->source.arg_count = arg_count;
	if (is_busy(story, &slice->event))
		story__emit(story, slice->event);
}

/* It keeps its lane if that is free. With every lane busy it nests in the last. */
static void begin_slice(struct story *story, struct shared_source_lanes *lanes,
			const struct event *event)
{
	uint64_t key = key_of(event, story->recording);
	struct arg reason = arg__text(NAME_UNFINISHED, "events lost");
	struct moved_slice *slice;
	struct claim *claim;

	end_slice(story, lanes, key, &reason, 1);
	claim = claim_process(story, lanes, *event);
	if (!claim)
		return;
	slice = idmap__put_new(&lanes->slices, key, sizeof(*slice));
	if (!slice) {
		story->error = log__out_of_memory();
		return;
	}
	*slice = (struct moved_slice){ key, claim, *event, *event->source };
	slice->event.source = &slice->source;
	claim->open_count++;
	while (slice->source.lane < UINT16_MAX && is_busy(story, &slice->event))
		slice->source.lane++;
	story__emit(story, slice->event);
}

void shared_source_lanes__put(struct story *story, struct shared_source_lanes *lanes,
			      const struct event *event)
{
	const struct source_event *source = event->source;

	if (source->type == SOURCE_BEGIN)
		begin_slice(story, lanes, event);
	else if (source->type == SOURCE_END)
		end_slice(story, lanes, key_of(event, story->recording), source->args,
			  source->arg_count);
	else if (claim_process(story, lanes, *event))
		story__emit(story, *event);
}

void shared_source_lanes__leave(struct story *story, struct shared_source_lanes *lanes)
{
	struct arg reason = arg__text(NAME_UNFINISHED, "the recording ended");
	AUTO_VECTOR struct u64_vector keys = { 0 };
	const struct moved_slice *slice;
	struct claim *claim;

	idmap__for_each (&lanes->slices, slice)
		if (slice->claim->owner == story__as_owner(story) &&
		    vector__append(&keys, slice->key))
			story->error = log__out_of_memory();
	vector__for_each (&keys, key)
		end_slice(story, lanes, *key, &reason, 1);
	idmap__for_each (&lanes->claims, claim)
		if (claim->owner == story__as_owner(story))
			claim->owner = NO_OWNER;
}

void shared_source_lanes__free(struct shared_source_lanes *lanes)
{
	idmap__clear(&lanes->slices, free);
	idmap__clear(&lanes->claims, free);
}
