#include "timeline/recording_player.h"

#include "base/log.h"
#include "model/moment.h"

/* Any further ones open their file for each read, and so need it to stay where it is. */
#define MAX_OPEN_RECORDINGS 16

struct recording_player recording_player__init(struct reading *reading, const struct piece *pieces,
					       size_t count, struct sink sink)
{
	reading->recordings++;
	return (struct recording_player){ .reading = reading,
					  .sink = sink,
					  .piece = pieces,
					  .pieces_end = pieces + count,
					  .reader.fd = -1 };
}

void recording_player__free(struct recording_player *player)
{
	piece_reader__close(&player->reader);
	seam__free(&player->seam);
}

/*
 * The writer may have moved a tie past a piece's end. The piece that resumes exactly there does not
 * hold that event, and all that it holds is news.
 */
static uint64_t covered_until(const struct recording_player *player)
{
	uint64_t end = trace_reader__declared_end(player->reader.trace);
	bool is_adjacent = end && player->piece + 1 < player->pieces_end &&
			   player->piece[1].headers->resumes_ns == end;

	return is_adjacent ? MAX(end, player->given_until) : player->last_ts;
}

/* The next piece's checkpoint is news only if something is missing between the two. */
static bool next_piece_follows_on(const struct recording_player *player)
{
	return player->piece + 1 < player->pieces_end &&
	       player->piece[1].headers->resumes_ns <= player->last_ts;
}

static int deliver_postponed(struct recording_player *player, uint64_t latest_ts)
{
	AUTO_FREE struct event *event = seam__take(&player->seam);

	event->ts = MIN(event->ts, latest_ts);
	return sink__put(&player->sink, event);
}

static int open_piece(struct recording_player *player)
{
	const struct input *input = &player->piece->input;
	struct piece_reader *reader = &player->reader;
	struct reading *reading = player->reading;
	int error = piece_reader__open(reader, player->piece, reading->names);

	if (error)
		return error;
	trace_reader__share_memory(reader->trace, &reading->spill, reading->recordings);
	trace_reader__share_threads(reader->trace, &reading->decode_pool);
	if (reading->open_recordings < MAX_OPEN_RECORDINGS) {
		reading->open_recordings++;
		return 0;
	}
	error = trace_reader__let_go(reader->trace, input->path, input->fd);
	close_fd(&reader->fd);
	return error;
}

static int finish_piece(struct recording_player *player)
{
	const struct piece *piece = player->piece;
	struct reading *reading = player->reading;
	uint64_t end = trace_reader__declared_end(player->reader.trace);
	bool follows_on = next_piece_follows_on(player);
	int error = seam__end_piece(&player->seam);

	while (!error && !follows_on && seam__next_ts(&player->seam) != UINT64_MAX)
		error = deliver_postponed(player, player->last_ts);
	if (!player->is_whole)
		log__warn("%s was cut short; this takes its whole chunks", piece->input.path);
	player->given_until = covered_until(player);
	player->complete_until = MAX(player->complete_until, end ? end : player->last_ts);
	player->piece++;
	reading->is_torn |= !player->is_whole;
	if (player->reader.fd >= 0)
		reading->open_recordings--;
	player->is_whole = false;
	reading->damaged_chunks += trace_reader__damage(player->reader.trace).bad_chunks;
	piece_reader__close(&player->reader);
	if (error)
		return error;
	return follows_on ? 0 : 1;
}

static int deliver_late(struct recording_player *player, const struct event *event)
{
	uint64_t ts = trace_reader__uncut_ts(player->reader.trace, event);
	int is_news = seam__is_news(&player->seam, event);

	if (is_news <= 0 || ts <= player->given_until)
		return MIN(is_news, 0);
	if (ts > event->ts && next_piece_follows_on(player))
		return seam__postpone(&player->seam, event, ts);
	return sink__put(&player->sink, event);
}

static bool was_given(const struct recording_player *player, const struct event *event)
{
	uint64_t resumes_ns = player->piece->headers->resumes_ns;

	if (!player->given_until || event->ts > player->given_until)
		return false;
	if (event->ts <= player->complete_until || event->ts <= resumes_ns)
		return true;
	return seam__repeats_tie(&player->seam, event, resumes_ns);
}

static int take_recorded(struct recording_player *player, const struct event *event)
{
	uint64_t end;
	int error = 0;

	player->last_ts = MAX(player->last_ts, event->ts);
	player->is_whole |= event->kind == EVENT_END;
	if (event__can_be_late(event))
		return deliver_late(player, event);
	if (event->kind == EVENT_END || was_given(player, event))
		return 0;
	end = trace_reader__declared_end(player->reader.trace);
	if (end && event->ts > end)
		error = seam__note_tie(&player->seam, event, end);
	return error ? error : sink__put(&player->sink, event);
}

int recording_player__step(struct recording_player *player)
{
	int result;

	if (seam__next_ts(&player->seam) < recording_player__next_in_piece(player))
		return deliver_postponed(player, UINT64_MAX);
	result = player->next ? take_recorded(player, player->next) : open_piece(player);
	if (result)
		return result;
	result = trace_reader__next(player->reader.trace, &player->next);
	if (result)
		return MIN(result, 0);
	player->next = NULL;
	return finish_piece(player);
}
