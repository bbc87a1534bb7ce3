/*
 * A forked process may write a title over the command line that it inherited, as a PostgreSQL
 * backend does. The kernel tells nobody, so the collector looks a few times after each fork.
 */
#pragma once

#include "live/stitch/title_looks.h"
#include "records.h"

struct process;
struct stitcher;

void titles__note_fork(struct stitcher *stitcher, struct process *process);

/* Takes a look that is due at `ts` on the kernel's clock. Returns false if there is none. */
bool titles__take_look(struct stitcher *stitcher, uint64_t ts, struct title_look *look);

/* A RECORD_TITLE, which has what a look found. */
void titles__record(struct stitcher *stitcher, const struct record *record, size_t size);
