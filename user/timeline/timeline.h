/* Merges recordings and other programs' traces into one order of time. */
#pragma once

#include "model/header.h"
#include "model/state.h"
#include "timeline/input.h"

struct plan;
struct timeline;

/* Lines up the inputs of a plan. It takes the plan over, also on failure. */
int timeline__create(struct plan *plan, struct timeline **timeline);

/* For open files that weft wrote. timeline/files.h takes any other input. */
int timeline__open(const struct input *inputs, size_t count, struct timeline **timeline);
void timeline__close(struct timeline *timeline);

/* One for each host. */
const struct trace_header *timeline__headers(const struct timeline *timeline);

/* The table of its events' names, which the caller then destroys, after the last play. */
struct names *timeline__take_names(struct timeline *timeline);

/* Those that the latest play left out. */
uint64_t timeline__damaged_chunks(const struct timeline *timeline);

/* Where the latest play's input says that it ends. Ties that a writer moved may lie past this. */
uint64_t timeline__declared_end(const struct timeline *timeline);

/*
 * Gives every event, with watermarks. It can be called again. `state` is NULL, or else one that has
 * seen no event yet, and takes each before the sink does.
 */
int timeline__play(struct timeline *timeline, struct state *state, struct sink sink);
