/*
 * One CPU's switches and wakings, encoded by hand as Perfetto's columns, since they are the hot
 * path. A test holds it to protobuf-c's bytes. A zeroed struct is empty.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

enum compact_kind {
	COMPACT_SWITCH,
	COMPACT_WAKING,
	COMPACT_KINDS,
};

struct compact_row {
	uint64_t delta_ns;
	int32_t tid, prio;
	int32_t name;	  /* its place among the names */
	int32_t place;	  /* a switch's previous state, or a waking's target CPU */
	int32_t extra;	  /* a switch's detail, or a waking's flags */
	int32_t resource; /* its place in the chunk's table, or 0 */
	int32_t culprit;  /* a switch's holder, or a waking's cause */
};

DEFINE_VECTOR(compact_rows, struct compact_row);

struct compact_sched {
	struct compact_rows rows[COMPACT_KINDS];
	uint64_t last_ts[COMPACT_KINDS];
	struct buffer names; /* as fields */
	int32_t name_count;
};

/* Returns its place, or -ENOMEM. It must be shorter than 128 bytes. */
int32_t compact_sched__add_name(struct compact_sched *sched, const char *name);

/* Appends the fields of a CompactSched message, and leaves `sched` empty. */
int compact_sched__take(struct compact_sched *sched, struct buffer *out);
void compact_sched__free(struct compact_sched *sched);
