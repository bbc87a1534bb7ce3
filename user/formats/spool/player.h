/* Gives a finished app trace's events in time order, with its slices nested. */
#pragma once

#include "formats/spool/trace.h"

struct app_player;

/* `offset_ns` takes the trace's times, before their base, to the timeline. */
int app_player__create(struct app_trace *trace, int64_t offset_ns, struct names *names,
		       struct app_player **player);
void app_player__destroy(struct app_player *player);

/* UINT64_MAX at the end. */
uint64_t app_player__next_ts(const struct app_player *player);

/*
 * Gives the next event, after any track that it needs. A task that a node is bound to is announced
 * as untraced, with no start time. Tracks are numbered from 1.
 */
int app_player__step(struct app_player *player, const struct sink *sink);
