/* Plays the pieces of one recording as one stream, with every event once. One is open at a time. */
#pragma once

#include "timeline/piece.h"
#include "timeline/seam.h"

/* What the players of all recordings share. */
struct reading {
	struct names *names;
	struct spill spill;
	struct decode_pool decode_pool;
	size_t recordings, open_recordings;
	uint64_t damaged_chunks;
	bool is_torn;
};

/* Its times are on the recording's own clock. */
struct recording_player {
	struct reading *reading;
	struct sink sink;
	const struct piece *piece, *pieces_end;
	struct piece_reader reader;
	const struct event *next; /* NULL until the piece is open */
	struct seam seam;
	uint64_t last_ts, given_until;
	uint64_t complete_until; /* the earlier pieces hold only moved ties after this */
	bool is_whole;
};

/* The caller keeps `reading` and the pieces. An event for `sink` has the hosts of `player->piece`.
 */
struct recording_player recording_player__init(struct reading *reading, const struct piece *pieces,
					       size_t count, struct sink sink);
void recording_player__free(struct recording_player *player);

/* Returns 1 if the piece before `player->piece` has just ended, and nothing follows on from it. */
int recording_player__step(struct recording_player *player);

static inline bool recording_player__has_ended(const struct recording_player *player)
{
	return player->piece == player->pieces_end;
}

static inline uint64_t recording_player__next_in_piece(const struct recording_player *player)
{
	return player->next ? player->next->ts : player->piece->start_ns;
}

/* The time of the next step on the timeline's clock, or UINT64_MAX. */
static inline uint64_t recording_player__next_ts(const struct recording_player *player)
{
	uint64_t own_ts;
	int64_t ts;

	if (recording_player__has_ended(player))
		return UINT64_MAX;
	own_ts = MIN(recording_player__next_in_piece(player), seam__next_ts(&player->seam));
	ts = (int64_t)(own_ts + (uint64_t)player->piece->offset_ns);
	return (uint64_t)MAX(ts, 0);
}
