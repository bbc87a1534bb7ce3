/* Chrome's trace-event JSON. */
#pragma once

#include "formats/chrome/gpus.h"
#include "formats/json/records.h"
#include "formats/spool/trace.h"

/* What lasts from event to event. */
struct chrome {
	int64_t unit_ns;  /* the length of one of its units of time */
	bool has_own_ids; /* its pids and tids are not the kernel's */
	struct gpus gpus;
};

static inline struct chrome chrome__init(int64_t unit_ns)
{
	return (struct chrome){ .unit_ns = unit_ns };
}

void chrome__event(struct chrome *chrome, struct app_trace *trace,
		   const struct json_record *record);

/* The object around the events. */
void chrome__envelope(struct chrome *chrome, struct app_trace *trace,
		      const struct json_record *record);

/* Applies what may have come after the events that it is about, and frees it. */
void chrome__finish(struct chrome *chrome, struct app_trace *trace);
