/* Plays a timeline: takes the oldest event of any input, and hands it to its host. */
#include <errno.h>

#include "base/heap.h"
#include "base/log.h"
#include "base/util.h"
#include "formats/spool/player.h"
#include "model/moment.h"
#include "timeline/plan.h"
#include "timeline/seam.h"
#include "timeline/translator.h"
#include "timeline/unite/uniter.h"

#define STEPS_PER_WATERMARK 1024
/* Any further ones open their file for each read, and so need it to stay where it is. */
#define MAX_OPEN_RECORDINGS 16

/* An app trace, or a recording in any number of parts, of which one at a time is open. */
struct feed {
	struct play *play;
	struct translator translator;
	struct app_player *player;
	const struct app_input *app;
	const struct part *part, *parts_end;
	struct part_reader reader;
	const struct event *next;
	struct seam seam;
	struct idmap overheard_lanes;
	uint64_t last_ts, given_until; /* on the recording's own clock */
	bool is_whole;
};

struct play {
	struct timeline *timeline;
	struct state *state, *own_state; /* the first is NULL if nothing needs one */
	struct sink sink;
	struct uniter **uniters; /* by host; NULL when one file is only being copied */
	struct feed *feeds;
	struct id_counters counters;
	struct heap queue;
	struct spill spill;
	size_t recordings, open_recordings;
	uint64_t now;
	bool is_torn;
};

static int deliver(struct feed *feed, struct event event, uint16_t host)
{
	struct play *play = feed->play;
	int error = translator__apply(&feed->translator, &event);

	event.host = host;
	if (error || !play->uniters)
		return error ? error : sink__put(&play->sink, &event);
	return uniter__put(play->uniters[host], feed->translator.input, &event);
}

static int deliver_recorded(struct feed *feed, const struct event *event)
{
	const struct timeline *timeline = feed->play->timeline;
	uint16_t host = feed->part->hosts[event->host];
	int overheard = timeline->own_marks.count ? neighbours__is_overheard(timeline, host, event,
									     &feed->overheard_lanes)
						  : 0;

	return overheard ? MIN(overheard, 0) : deliver(feed, *event, host);
}

/* A query or a stage is a phase of every host. */
static int take_app_event(void *context, const struct event *event)
{
	struct feed *feed = context;
	int error = 0;

	if (!event__is_slice(event))
		return deliver(feed, *event, feed->app->host);
	for (size_t host = 0; host < HOST_COUNT(feed->play->timeline) && !error; host++)
		error = deliver(feed, *event, (uint16_t)host);
	return error;
}

/* With nothing left to play, what is open stays open, as in the recording itself. */
static int leave_hosts(struct feed *feed, const struct part *part)
{
	struct play *play = feed->play;
	int error = 0;

	if (feed->part == feed->parts_end && play->queue.count == 1)
		return 0;
	for (size_t i = 0; play->uniters && i < part->headers->host_count && !error; i++)
		error = uniter__leave(play->uniters[part->hosts[i]], feed->translator.input,
				      play->now);
	return error;
}

/*
 * The writer may have moved a tie past a part's end. The part that resumes exactly there does not
 * hold that event, and all that it holds is news.
 */
static uint64_t covered_until(const struct feed *feed)
{
	uint64_t end = trace_reader__declared_end(feed->reader.trace);
	bool is_adjacent =
		end && feed->part + 1 < feed->parts_end && feed->part[1].headers->resumes_ns == end;

	return is_adjacent ? MAX(end, feed->given_until) : feed->last_ts;
}

/* The next part's checkpoint is news only if something is missing between the two. */
static bool next_part_follows_on(const struct feed *feed)
{
	return feed->part + 1 < feed->parts_end &&
	       feed->part[1].headers->resumes_ns <= feed->last_ts;
}

static int deliver_postponed(struct feed *feed, uint64_t latest_ts)
{
	AUTO_FREE struct event *event = seam__take(&feed->seam);

	event->ts = MIN(event->ts, latest_ts);
	return deliver_recorded(feed, event);
}

static int open_part(struct feed *feed)
{
	const struct input *input = &feed->part->input;
	struct part_reader *reader = &feed->reader;
	struct play *play = feed->play;
	int error = recordings__open_part(feed->part, play->timeline->names, reader);

	if (error)
		return error;
	trace_reader__share_memory(reader->trace, &play->spill, play->recordings);
	if (play->open_recordings < MAX_OPEN_RECORDINGS) {
		play->open_recordings++;
		return 0;
	}
	error = trace_reader__let_go(reader->trace, input->path, input->fd);
	close_fd(&reader->fd);
	return error;
}

static int finish_part(struct feed *feed)
{
	const struct part *part = feed->part;
	bool follows_on = next_part_follows_on(feed);
	int error = seam__end_part(&feed->seam);

	while (!error && !follows_on && seam__next_ts(&feed->seam) != UINT64_MAX)
		error = deliver_postponed(feed, feed->last_ts);
	if (!feed->is_whole)
		log__warn("%s was cut short; this takes its whole chunks", part->input.path);
	feed->given_until = covered_until(feed);
	feed->part++;
	feed->play->is_torn |= !feed->is_whole;
	feed->play->open_recordings -= feed->reader.fd >= 0;
	feed->is_whole = false;
	feed->play->timeline->damaged_chunks += trace_reader__damage(feed->reader.trace).bad_chunks;
	recordings__close_part(&feed->reader);
	return error || follows_on ? error : leave_hosts(feed, part);
}

static int deliver_late(struct feed *feed, const struct event *event)
{
	uint64_t ts = trace_reader__uncut_ts(feed->reader.trace, event);
	int is_news = seam__is_news(&feed->seam, event);

	if (is_news <= 0 || ts <= feed->given_until)
		return MIN(is_news, 0);
	if (ts > event->ts && next_part_follows_on(feed))
		return seam__postpone(&feed->seam, event, ts);
	return deliver_recorded(feed, event);
}

static int take_recorded(struct feed *feed, const struct event *event)
{
	feed->last_ts = MAX(feed->last_ts, event->ts);
	feed->is_whole |= event->kind == EVENT_END;
	if (event__can_be_late(event))
		return deliver_late(feed, event);
	if (event->kind == EVENT_END || (feed->given_until && event->ts <= feed->given_until))
		return 0;
	return deliver_recorded(feed, event);
}

/* On the recording's own clock. */
static uint64_t next_in_part(const struct feed *feed)
{
	return feed->next ? feed->next->ts : feed->part->start_ns;
}

static int step_recording(struct feed *feed)
{
	int result;

	if (seam__next_ts(&feed->seam) < next_in_part(feed))
		return deliver_postponed(feed, UINT64_MAX);
	result = feed->next ? take_recorded(feed, feed->next) : open_part(feed);
	if (result)
		return result;
	result = trace_reader__next(feed->reader.trace, &feed->next);
	if (result)
		return MIN(result, 0);
	feed->next = NULL;
	return finish_part(feed);
}

static uint64_t next_ts(const struct feed *feed)
{
	int64_t ts;

	if (feed->player)
		return app_player__next_ts(feed->player);
	if (feed->part == feed->parts_end)
		return UINT64_MAX;
	ts = (int64_t)(MIN(next_in_part(feed), seam__next_ts(&feed->seam)) +
		       (uint64_t)feed->part->offset_ns);
	return (uint64_t)MAX(ts, 0);
}

static struct feed *add_feed(struct play *play, int64_t offset_ns)
{
	struct feed *feed = &play->feeds[play->counters.inputs];

	feed->play = play;
	feed->reader.fd = -1;
	feed->translator.counters = &play->counters;
	feed->translator.input = play->counters.inputs++;
	feed->translator.offset_ns = offset_ns;
	return feed;
}

static int add_feeds(struct play *play)
{
	struct timeline *timeline = play->timeline;
	size_t most = PART_COUNT(timeline) + APP_COUNT(timeline);
	struct feed *feed = NULL;
	int error = 0;

	play->feeds = calloc(most, sizeof(*play->feeds));
	if (!play->feeds || heap__reserve(&play->queue, most))
		return log__out_of_memory();
	for (size_t i = 0; i < PART_COUNT(timeline); i++) {
		const struct part *part = &PARTS_OF(timeline)[i];

		if (!feed || !part__continues(part, part - 1)) {
			feed = add_feed(play, part->offset_ns);
			feed->part = part;
			play->recordings++;
		}
		feed->parts_end = part + 1;
	}
	for (size_t i = 0; i < APP_COUNT(timeline) && !error; i++) {
		feed = add_feed(play, 0);
		feed->app = &APPS_OF(timeline)[i];
		error = app_player__create(feed->app->trace, feed->app->offset_ns, timeline->names,
					   &feed->player);
	}
	for (uint32_t i = 0; i < play->counters.inputs && !error; i++)
		if (next_ts(&play->feeds[i]) != UINT64_MAX)
			heap__push(&play->queue, next_ts(&play->feeds[i]), &play->feeds[i]);
	return error;
}

static int add_uniters(struct play *play)
{
	const struct timeline *timeline = play->timeline;
	struct state_slot slot;

	if (PART_COUNT(timeline) == 1 && !APP_COUNT(timeline))
		return 0;
	if (!play->state) {
		play->state = play->own_state = state__create(HOST_COUNT(timeline));
		if (!play->state)
			return log__out_of_memory();
		play->sink = state__sink(play->state, play->sink);
	}
	slot = uniter__claim(play->state);
	play->uniters = calloc(HOST_COUNT(timeline), sizeof(struct uniter *));
	for (size_t i = 0; play->uniters && i < HOST_COUNT(timeline); i++) {
		play->uniters[i] = uniter__create(play->state, slot, (uint16_t)i,
						  HOSTS_OF(timeline)[i].recordings > 1, play->sink);
		if (!play->uniters[i])
			return log__out_of_memory();
	}
	return play->uniters ? 0 : log__out_of_memory();
}

static int run(struct play *play)
{
	struct event mark = { .kind = EVENT_WATERMARK };
	int error = 0;

	for (uint64_t steps = 1; play->queue.count && !error; steps++) {
		struct feed *feed = heap__top(&play->queue)->item;

		play->now = MAX(play->now, heap__top(&play->queue)->key);
		mark.ts = play->now - (play->now > 0);
		if (steps % STEPS_PER_WATERMARK == 0)
			error = sink__put(&play->sink, &mark);
		if (!error)
			error = feed->player
					? app_player__step(feed->player,
							   &(struct sink){ take_app_event, feed })
					: step_recording(feed);
		if (next_ts(feed) == UINT64_MAX)
			heap__pop(&play->queue);
		else
			heap__raise_top(&play->queue, next_ts(feed));
	}
	if (!error && !play->is_torn)
		error = sink__put(&play->sink,
				  &(struct event){ .kind = EVENT_END, .ts = play->now });
	return error;
}

int timeline__play(struct timeline *timeline, struct state *state, struct sink sink)
{
	struct play play = { .timeline = timeline,
			     .state = state,
			     .sink = state ? state__sink(state, sink) : sink };
	int error = add_feeds(&play);

	timeline->damaged_chunks = 0;
	if (!error)
		error = add_uniters(&play);
	if (!error)
		error = run(&play);
	for (uint32_t i = 0; i < play.counters.inputs; i++) {
		recordings__close_part(&play.feeds[i].reader);
		app_player__destroy(play.feeds[i].player);
		translator__free(&play.feeds[i].translator);
		seam__free(&play.feeds[i].seam);
		idmap__clear(&play.feeds[i].overheard_lanes, NULL);
	}
	for (size_t i = 0; play.uniters && i < HOST_COUNT(timeline); i++)
		uniter__destroy(play.uniters[i]);
	free(play.uniters);
	state__destroy(play.own_state);
	free(play.feeds);
	heap__free(&play.queue);
	spill__free(&play.spill);
	return MIN(error, 0);
}
