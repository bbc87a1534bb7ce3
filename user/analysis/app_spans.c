#include "analysis/app_spans.h"

#include <errno.h>

#include "analysis/durations.h"
#include "base/vector.h"

#define MAX_APP_DEPTH 1024

struct app_lane {
	VECTOR(struct timed_slice) slices;
	uint32_t tid;
};

/* Only an app's slices on a thread count as spans, since only their time can be split. */
void app_spans__add_track(struct host_analysis *analysis, const struct app_track *track)
{
	struct app_lane *lane;

	if (!track->tid || idmap__get(&analysis->app_tracks, track->id))
		return;
	lane = idmap__put_new(&analysis->app_tracks, track->id, sizeof(*lane));
	host_analysis__check(analysis, lane ? 0 : -ENOMEM);
	if (lane)
		lane->tid = track->tid;
}

static void begin_app_slice(struct host_analysis *analysis, struct app_lane *lane, const char *name)
{
	struct event begin = { .tid = lane->tid,
			       .slice = { .name = names__intern(analysis->report->names, name),
					  .kind = SLICE_MARK } };

	if (vector__append(&lane->slices, (struct timed_slice){ 0 }))
		host_analysis__check(analysis, -ENOMEM);
	else
		durations__start_timing(analysis, host_analysis__thread(analysis, lane->tid),
					vector__last(&lane->slices), &begin);
}

static void end_app_slice(struct host_analysis *analysis, struct app_lane *lane,
			  const struct event *end)
{
	durations__end_timing(analysis, host_analysis__thread(analysis, lane->tid),
			      vector__pop(&lane->slices), NULL, end);
}

void app_spans__add_event(struct host_analysis *analysis, const struct app_event *app)
{
	struct app_lane *lane = idmap__get(&analysis->app_tracks, app->track);

	if (lane && app->type == APP_BEGIN && lane->slices.count < MAX_APP_DEPTH)
		begin_app_slice(analysis, lane, app->name);
	else if (lane && app->type == APP_END && lane->slices.count)
		end_app_slice(analysis, lane, &(struct event){ .kind = EVENT_SLICE_END });
}

void app_spans__finish(struct host_analysis *analysis)
{
	struct app_lane *lane;

	idmap__for_each (&analysis->app_tracks, lane) {
		while (lane->slices.count)
			end_app_slice(analysis, lane, NULL);
		vector__free(&lane->slices);
	}
	idmap__clear(&analysis->app_tracks, free);
}
