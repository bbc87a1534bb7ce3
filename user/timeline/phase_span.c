#include "timeline/phase_span.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "model/moment.h"

struct phase_search {
	const char *name;
	struct idmap open;
	uint64_t first, last_end, last_ts;
};

static int find_phase(void *context, const struct event *event)
{
	struct phase_search *search = context;
	uint64_t key;

	search->last_ts = event->ts;
	if (!event__is_slice(event) || event->slice.kind != SLICE_PHASE)
		return 0;
	key = (uint64_t)event->host << LANE_KEY_BITS | event->slice.lane;
	if (event->kind == EVENT_SLICE_END && idmap__remove(&search->open, key))
		search->last_end = MAX(search->last_end, event__moment(event));
	if (event->kind != EVENT_SLICE_BEGIN || strcmp(event->slice.name->text, search->name) != 0)
		return 0;
	search->first = MIN(search->first, event->ts);
	return idmap__put(&search->open, key, search) ? log__out_of_memory() : 0;
}

int phase_span__find(struct timeline *timeline, const char *name, struct phase_span *span)
{
	struct phase_search search = { .name = name, .first = UINT64_MAX };
	int error = timeline__play(timeline, NULL, (struct sink){ find_phase, &search });

	span->first_begin = search.first;
	span->last_end = search.open.count ? search.last_ts : search.last_end;
	idmap__clear(&search.open, NULL);
	if (!error && !span->last_end)
		return log__fail(ENOENT,
				 "the trace has no phase named '%s'; `weft report` lists them",
				 name);
	return error;
}
