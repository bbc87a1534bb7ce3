#include "analysis/app_spans.h"

#include <errno.h>

#include "analysis/durations.h"
#include "analysis/span_args.h"
#include "base/vector.h"

#define MAX_APP_DEPTH 1024

struct app_lane {
	VECTOR(struct timed_slice) slices;
	struct args_stack args;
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

static void begin_app_slice(struct host_analysis *analysis, struct app_lane *lane,
			    const struct app_event *app)
{
	struct event begin = { .tid = lane->tid,
			       .slice = { .name = names__intern(analysis->report->names, app->name),
					  .kind = SLICE_MARK } };

	if (args_stack__push(&lane->args, app->args) ||
	    vector__append(&lane->slices, (struct timed_slice){ 0 }))
		host_analysis__check(analysis, -ENOMEM);
	else
		durations__start_timing(analysis, host_analysis__thread(analysis, lane->tid),
					vector__last(&lane->slices), &begin);
}

static void end_app_slice(struct host_analysis *analysis, struct app_lane *lane,
			  const struct app_event *end)
{
	struct bytes first_args = args_stack__pop(&lane->args);
	struct buffer *args = durations__end_timing(
		analysis, host_analysis__thread(analysis, lane->tid), vector__pop(&lane->slices),
		NULL, end ? &(struct event){ .kind = EVENT_SLICE_END } : NULL);

	if (args)
		host_analysis__check(analysis, span_args__add_imported(args, first_args));
	if (args && end)
		host_analysis__check(analysis, span_args__add_imported(args, end->args));
}

void app_spans__add_event(struct host_analysis *analysis, const struct app_event *app)
{
	struct app_lane *lane = idmap__get(&analysis->app_tracks, app->track);

	if (lane && app->type == APP_BEGIN && lane->slices.count < MAX_APP_DEPTH)
		begin_app_slice(analysis, lane, app);
	else if (lane && app->type == APP_END && lane->slices.count)
		end_app_slice(analysis, lane, app);
}

void app_spans__finish(struct host_analysis *analysis)
{
	struct app_lane *lane;

	idmap__for_each (&analysis->app_tracks, lane) {
		while (lane->slices.count)
			end_app_slice(analysis, lane, NULL);
		vector__free(&lane->slices);
		args_stack__free(&lane->args);
	}
	idmap__clear(&analysis->app_tracks, free);
}
