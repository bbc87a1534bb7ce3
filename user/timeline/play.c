#include "timeline/play.h"

#include <errno.h>

#include "base/heap.h"
#include "base/log.h"
#include "base/util.h"
#include "formats/spool/player.h"
#include "timeline/neighbours.h"
#include "timeline/recording_player.h"
#include "timeline/translator.h"
#include "timeline/unite/uniter.h"

#define STEPS_PER_WATERMARK 1024

/* An app trace, or a recording in any number of pieces. */
struct feed {
	struct play *play;
	struct translator translator;
	const struct app_input *app; /* NULL for a recording */
	struct app_player *app_player;
	struct recording_player recording;
	struct idmap overheard_lanes;
};

struct play {
	const struct plan *plan;
	struct state *state, *own_state; /* the first is NULL if nothing needs one */
	struct sink sink;
	struct uniter **uniters; /* by host; NULL when one file is only being copied */
	struct feed *feeds;
	struct id_counters counters;
	struct heap queue;
	struct reading reading;
	uint64_t now;
};

static int deliver(struct feed *feed, struct event event, uint16_t host)
{
	struct play *play = feed->play;
	int error = translator__apply(&feed->translator, &event);

	if (error)
		return error;
	event.host = host;
	if (!play->uniters)
		return sink__put(&play->sink, &event);
	return uniter__put(play->uniters[host], feed->translator.input, &event);
}

static int take_recorded_event(void *context, const struct event *event)
{
	struct feed *feed = context;
	const struct plan *plan = feed->play->plan;
	uint16_t host = feed->recording.piece->hosts[event->host];
	int overheard = 0;

	if (plan->own_marks.count)
		overheard = neighbours__is_overheard(plan, host, event, &feed->overheard_lanes);
	return overheard ? MIN(overheard, 0) : deliver(feed, *event, host);
}

/* A query or a stage is a phase of every host. */
static int take_app_event(void *context, const struct event *event)
{
	struct feed *feed = context;
	int error = 0;

	if (!event__is_slice(event))
		return deliver(feed, *event, feed->app->host);
	for (size_t host = 0; host < feed->play->plan->hosts.count && !error; host++)
		error = deliver(feed, *event, (uint16_t)host);
	return error;
}

/* With nothing left to play, what is open stays open, as in the recording itself. */
static int leave_hosts(struct feed *feed, const struct piece *piece)
{
	struct play *play = feed->play;
	int error = 0;

	if (recording_player__has_ended(&feed->recording) && play->queue.count == 1)
		return 0;
	for (size_t i = 0; play->uniters && i < piece->headers->host_count && !error; i++)
		error = uniter__leave(play->uniters[piece->hosts[i]], feed->translator.input,
				      play->now);
	return error;
}

static int step(struct feed *feed)
{
	int result;

	if (feed->app)
		return app_player__step(feed->app_player, &(struct sink){ take_app_event, feed });
	result = recording_player__step(&feed->recording);
	return result > 0 ? leave_hosts(feed, feed->recording.piece - 1) : result;
}

static uint64_t next_ts(const struct feed *feed)
{
	if (feed->app)
		return app_player__next_ts(feed->app_player);
	return recording_player__next_ts(&feed->recording);
}

static struct feed *add_feed(struct play *play, int64_t offset_ns)
{
	struct feed *feed = &play->feeds[play->counters.inputs];

	feed->play = play;
	feed->translator = translator__init(&play->counters, offset_ns);
	return feed;
}

static void add_recordings(struct play *play)
{
	const struct piece *pieces = play->plan->pieces.items;
	size_t count = play->plan->pieces.count;

	for (size_t first = 0, end; first < count; first = end) {
		struct feed *feed = add_feed(play, pieces[first].offset_ns);

		end = first + 1;
		while (end < count && !plan__begins_recording(play->plan, &pieces[end]))
			end++;
		feed->recording =
			recording_player__init(&play->reading, &pieces[first], end - first,
					       (struct sink){ take_recorded_event, feed });
	}
}

static int add_feeds(struct play *play)
{
	const struct plan *plan = play->plan;
	size_t most = plan->pieces.count + plan->apps.count;
	int error = 0;

	play->feeds = calloc(most, sizeof(*play->feeds));
	if (!play->feeds || heap__reserve(&play->queue, most))
		return log__out_of_memory();
	add_recordings(play);
	for (size_t i = 0; i < plan->apps.count && !error; i++) {
		struct feed *feed = add_feed(play, 0);

		feed->app = &plan->apps.items[i];
		error = app_player__create(feed->app->trace, feed->app->offset_ns, plan->names,
					   &feed->app_player);
	}
	for (uint32_t i = 0; i < play->counters.inputs && !error; i++)
		if (next_ts(&play->feeds[i]) != UINT64_MAX)
			heap__push(&play->queue, next_ts(&play->feeds[i]), &play->feeds[i]);
	return error;
}

static int add_uniters(struct play *play)
{
	const struct plan *plan = play->plan;
	struct state_slot slot;

	if (plan__is_one_piece(plan))
		return 0;
	if (!play->state) {
		play->state = play->own_state = state__create(plan->hosts.count);
		if (!play->state)
			return log__out_of_memory();
		play->sink = state__sink(play->state, play->sink);
	}
	slot = uniter__claim(play->state);
	play->uniters = calloc(plan->hosts.count, sizeof(struct uniter *));
	for (size_t i = 0; play->uniters && i < plan->hosts.count; i++) {
		play->uniters[i] = uniter__create(play->state, slot, (uint16_t)i,
						  plan->hosts.items[i].recordings > 1, play->sink);
		if (!play->uniters[i])
			return log__out_of_memory();
	}
	return play->uniters ? 0 : log__out_of_memory();
}

/* More events may still come at `now` itself. */
static int put_watermark(struct play *play)
{
	struct event watermark = { .kind = EVENT_WATERMARK, .ts = play->now ? play->now - 1 : 0 };

	return sink__put(&play->sink, &watermark);
}

static int play_feeds(struct play *play)
{
	int error = 0;

	for (uint64_t steps = 1; play->queue.count && !error; steps++) {
		struct feed *feed = heap__top(&play->queue)->item;

		play->now = MAX(play->now, heap__top(&play->queue)->key);
		if (steps % STEPS_PER_WATERMARK == 0)
			error = put_watermark(play);
		if (!error)
			error = step(feed);
		if (next_ts(feed) == UINT64_MAX)
			heap__pop(&play->queue);
		else
			heap__raise_top(&play->queue, next_ts(feed));
	}
	if (!error && !play->reading.is_torn)
		error = sink__put(&play->sink,
				  &(struct event){ .kind = EVENT_END, .ts = play->now });
	return error;
}

/* Only a single recording keeps its identity, so only its end can meet another piece. */
static uint64_t declared_end(const struct play *play)
{
	const struct feed *feed = play->feeds;

	if (play->counters.inputs != 1 || feed->app)
		return play->now;
	return feed->recording.complete_until + (uint64_t)feed->translator.offset_ns;
}

static void free_feed(struct feed *feed)
{
	if (feed->app)
		app_player__destroy(feed->app_player);
	else
		recording_player__free(&feed->recording);
	translator__free(&feed->translator);
	idmap__clear(&feed->overheard_lanes, NULL);
}

static void free_play(struct play *play)
{
	for (uint32_t i = 0; i < play->counters.inputs; i++)
		free_feed(&play->feeds[i]);
	for (size_t i = 0; play->uniters && i < play->plan->hosts.count; i++)
		uniter__destroy(play->uniters[i]);
	free(play->uniters);
	state__destroy(play->own_state);
	free(play->feeds);
	heap__free(&play->queue);
	spill__free(&play->reading.spill);
	decode_pool__free(&play->reading.decode_pool);
}

int play__run(const struct plan *plan, struct state *state, struct sink sink,
	      struct play_findings *findings)
{
	struct play play = { .plan = plan,
			     .state = state,
			     .sink = state ? state__sink(state, sink) : sink,
			     .reading.names = plan->names };
	int error = add_feeds(&play);

	if (!error)
		error = add_uniters(&play);
	if (!error)
		error = play_feeds(&play);
	*findings = (struct play_findings){ play.reading.damaged_chunks, declared_end(&play) };
	free_play(&play);
	return MIN(error, 0);
}
