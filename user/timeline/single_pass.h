/* Gives the events of one input once, with no watermarks. A weft trace may come through a pipe. */
#pragma once

#include "model/header.h"
#include "model/state.h"

struct single_pass;
struct timeline;

int single_pass__open(const char *path, struct single_pass **pass);

/* For an input that is to be played again, to write `output`. A pipe is then copied to TMPDIR. */
int single_pass__open_timeline(const char *path, const char *output, struct single_pass **pass);
struct timeline *single_pass__timeline(const struct single_pass *pass);

void single_pass__close(struct single_pass *pass);

/* One for each host. */
const struct trace_header *single_pass__headers(const struct single_pass *pass);

/* It takes each event before the sink does, and lasts until the pass is closed. */
struct state *single_pass__state(const struct single_pass *pass);

/* The table of its events' names, which the caller then destroys, after the play. */
struct names *single_pass__take_names(struct single_pass *pass);

int single_pass__play(struct single_pass *pass, struct sink sink);
uint64_t single_pass__damaged_chunks(const struct single_pass *pass);
