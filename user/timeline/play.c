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
struct source {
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
	struct sink sink;
	struct uniter **uniters; /* by host; NULL when one file is only being copied */
	struct source *sources;
	struct id_counters counters;
	struct heap queue;
	struct spill spill;
	size_t recordings, open_recordings;
	uint64_t now;
	bool is_torn;
};

static int deliver(struct source *source, struct event event, uint16_t host)
{
	struct play *play = source->play;
	int error = translator__apply(&source->translator, &event);

	event.host = host;
	if (error || !play->uniters)
		return error ? error : sink__put(&play->sink, &event);
	return uniter__put(play->uniters[host], source->translator.input, &event);
}

static int deliver_recorded(struct source *source, const struct event *event)
{
	const struct timeline *timeline = source->play->timeline;
	uint16_t host = source->part->hosts[event->host];
	int overheard =
		timeline->own_marks.count
			? neighbours__is_overheard(timeline, host, event, &source->overheard_lanes)
			: 0;

	return overheard ? MIN(overheard, 0) : deliver(source, *event, host);
}

/* A query or a stage is a phase of every host. */
static int take_app_event(void *context, const struct event *event)
{
	struct source *source = context;
	int error = 0;

	if (!event__is_slice(event))
		return deliver(source, *event, source->app->host);
	for (size_t host = 0; host < HOST_COUNT(source->play->timeline) && !error; host++)
		error = deliver(source, *event, (uint16_t)host);
	return error;
}

/* With nothing left to play, what is open stays open, as in the recording itself. */
static int leave_hosts(struct source *source, const struct part *part)
{
	struct play *play = source->play;
	int error = 0;

	if (source->part == source->parts_end && play->queue.count == 1)
		return 0;
	for (size_t i = 0; play->uniters && i < part->headers->host_count && !error; i++)
		error = uniter__leave(play->uniters[part->hosts[i]], source->translator.input,
				      play->now);
	return error;
}

/* The next part's checkpoint is news only if something is missing between the two. */
static bool next_part_follows_on(const struct source *source)
{
	return source->part + 1 < source->parts_end &&
	       source->part[1].headers->resumes_ns <= source->last_ts;
}

static int deliver_postponed(struct source *source, uint64_t latest_ts)
{
	AUTO_FREE struct event *event = seam__take(&source->seam);

	event->ts = MIN(event->ts, latest_ts);
	return deliver_recorded(source, event);
}

static int open_part(struct source *source)
{
	const struct input *input = &source->part->input;
	struct part_reader *reader = &source->reader;
	struct play *play = source->play;
	int error = inputs__open_part(source->part, play->timeline->names, reader);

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

static int finish_part(struct source *source)
{
	const struct part *part = source->part;
	bool follows_on = next_part_follows_on(source);
	int error = seam__end_part(&source->seam);

	while (!error && !follows_on && seam__next_ts(&source->seam) != UINT64_MAX)
		error = deliver_postponed(source, source->last_ts);
	if (!source->is_whole)
		log__warn("%s was cut short; this takes its whole chunks", part->input.path);
	source->part++;
	source->play->is_torn |= !source->is_whole;
	source->play->open_recordings -= source->reader.fd >= 0;
	source->is_whole = false;
	source->given_until = source->last_ts;
	source->play->timeline->damaged_chunks +=
		trace_reader__damage(source->reader.trace).bad_chunks;
	inputs__close_part(&source->reader);
	return error || follows_on ? error : leave_hosts(source, part);
}

static int deliver_late(struct source *source, const struct event *event)
{
	uint64_t ts = trace_reader__uncut_ts(source->reader.trace, event);
	int is_news = seam__is_news(&source->seam, event);

	if (is_news <= 0 || ts <= source->given_until)
		return MIN(is_news, 0);
	if (ts > event->ts && next_part_follows_on(source))
		return seam__postpone(&source->seam, event, ts);
	return deliver_recorded(source, event);
}

static int take_recorded(struct source *source, const struct event *event)
{
	source->last_ts = MAX(source->last_ts, event->ts);
	source->is_whole |= event->kind == EVENT_END;
	if (event__can_be_late(event))
		return deliver_late(source, event);
	if (event->kind == EVENT_END || (source->given_until && event->ts <= source->given_until))
		return 0;
	return deliver_recorded(source, event);
}

/* On the recording's own clock. */
static uint64_t next_in_part(const struct source *source)
{
	return source->next ? source->next->ts : source->part->start_ns;
}

static int step_recording(struct source *source)
{
	int result;

	if (seam__next_ts(&source->seam) < next_in_part(source))
		return deliver_postponed(source, UINT64_MAX);
	result = source->next ? take_recorded(source, source->next) : open_part(source);
	if (result)
		return result;
	result = trace_reader__next(source->reader.trace, &source->next);
	if (result)
		return MIN(result, 0);
	source->next = NULL;
	return finish_part(source);
}

static uint64_t next_ts(const struct source *source)
{
	int64_t ts;

	if (source->player)
		return app_player__next_ts(source->player);
	if (source->part == source->parts_end)
		return UINT64_MAX;
	ts = (int64_t)(MIN(next_in_part(source), seam__next_ts(&source->seam)) +
		       (uint64_t)source->part->offset_ns);
	return (uint64_t)MAX(ts, 0);
}

static struct source *add_source(struct play *play, int64_t offset_ns)
{
	struct source *source = &play->sources[play->counters.inputs];

	source->play = play;
	source->reader.fd = -1;
	source->translator.counters = &play->counters;
	source->translator.input = play->counters.inputs++;
	source->translator.offset_ns = offset_ns;
	return source;
}

static int add_sources(struct play *play)
{
	struct timeline *timeline = play->timeline;
	size_t most = PART_COUNT(timeline) + APP_COUNT(timeline);
	struct source *source = NULL;
	int error = 0;

	play->sources = calloc(most, sizeof(*play->sources));
	if (!play->sources || heap__reserve(&play->queue, most))
		return log__out_of_memory();
	for (size_t i = 0; i < PART_COUNT(timeline); i++) {
		const struct part *part = &PARTS_OF(timeline)[i];

		if (!source || !part__continues(part, part - 1)) {
			source = add_source(play, part->offset_ns);
			source->part = part;
			play->recordings++;
		}
		source->parts_end = part + 1;
	}
	for (size_t i = 0; i < APP_COUNT(timeline) && !error; i++) {
		source = add_source(play, 0);
		source->app = &APPS_OF(timeline)[i];
		error = app_player__create(source->app->trace, source->app->offset_ns,
					   timeline->names, &source->player);
	}
	for (uint32_t i = 0; i < play->counters.inputs && !error; i++)
		if (next_ts(&play->sources[i]) != UINT64_MAX)
			heap__push(&play->queue, next_ts(&play->sources[i]), &play->sources[i]);
	return error;
}

static int add_uniters(struct play *play)
{
	const struct timeline *timeline = play->timeline;

	if (PART_COUNT(timeline) == 1 && !APP_COUNT(timeline))
		return 0;
	play->uniters = calloc(HOST_COUNT(timeline), sizeof(struct uniter *));
	for (size_t i = 0; play->uniters && i < HOST_COUNT(timeline); i++) {
		play->uniters[i] = uniter__create((uint16_t)i, HOSTS_OF(timeline)[i].recordings > 1,
						  play->sink);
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
		struct source *source = heap__top(&play->queue)->item;

		play->now = MAX(play->now, heap__top(&play->queue)->key);
		mark.ts = play->now - (play->now > 0);
		if (steps % STEPS_PER_WATERMARK == 0)
			error = sink__put(&play->sink, &mark);
		if (!error)
			error = source->player
					? app_player__step(source->player,
							   &(struct sink){ take_app_event, source })
					: step_recording(source);
		if (next_ts(source) == UINT64_MAX)
			heap__pop(&play->queue);
		else
			heap__raise_top(&play->queue, next_ts(source));
	}
	for (size_t i = 0; play->uniters && i < HOST_COUNT(play->timeline); i++)
		play->now = MAX(play->now, uniter__last_ts(play->uniters[i]) + 1);
	if (!error && !play->is_torn)
		error = sink__put(&play->sink,
				  &(struct event){ .kind = EVENT_END, .ts = play->now });
	return error;
}

int timeline__play(struct timeline *timeline, struct sink sink)
{
	struct play play = { .timeline = timeline, .sink = sink };
	int error = add_sources(&play);

	timeline->damaged_chunks = 0;
	if (!error)
		error = add_uniters(&play);
	if (!error)
		error = run(&play);
	for (uint32_t i = 0; i < play.counters.inputs; i++) {
		inputs__close_part(&play.sources[i].reader);
		app_player__destroy(play.sources[i].player);
		translator__free(&play.sources[i].translator);
		seam__free(&play.sources[i].seam);
		idmap__clear(&play.sources[i].overheard_lanes, NULL);
	}
	for (size_t i = 0; play.uniters && i < HOST_COUNT(timeline); i++)
		uniter__destroy(play.uniters[i]);
	free(play.uniters);
	free(play.sources);
	heap__free(&play.queue);
	spill__free(&play.spill);
	return MIN(error, 0);
}
