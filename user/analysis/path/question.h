/* What the critical path is asked about. */
#pragma once

#include "analysis/path/graph.h"

enum subject_kind {
	SUBJECT_COMMAND,
	SUBJECT_PHASE,
	SUBJECT_SPAN, /* or an operation */
	SUBJECT_SYSCALL,
	SUBJECT_THREAD,
	SUBJECT_KINDS,
};

extern const char *const subject_kind_names[SUBJECT_KINDS];

struct question {
	enum subject_kind kind; /* with a COMMAND, phases and ranks' spans are gathered too */
	const char *pattern;	/* a name or a glob */
	uint32_t tid;
	uint64_t from_ns, to_ns; /* from the trace's start; 0 for no limit */
	uint64_t slowest;	 /* how many instances to take, or 0 for all */
	bool is_for_report;	 /* so names are exact, and stacks and stages are not wanted */
};

/* One stretch of time to explain. */
struct path_subject {
	const struct name *name;
	uint64_t start_ns, end_ns;
	/* The walk begins in `turn` at this time, which is later than the end if that was cut. */
	uint64_t anchor_ns;
	uint32_t thread, turn; /* 0 if no traced thread ends it */
	uint32_t first_thread, first_turn;
	uint32_t tid;
	uint16_t host;
	uint8_t kind;
	bool is_unfinished, began_earlier;
};

static inline uint64_t path_subject__duration(const struct path_subject *subject)
{
	return subject->end_ns - subject->start_ns;
}
