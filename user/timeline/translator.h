/* Moves one input's events onto the timeline, and gives them ids that no other input has. */
#pragma once

#include "base/idmap.h"
#include "model/event.h"

/* Shared by all inputs. */
struct id_counters {
	uint32_t inputs, tracks, sequences;
};

struct translator {
	struct id_counters *counters;
	uint32_t input;
	int64_t offset_ns;
	struct idmap tracks, sequences;
	union {
		struct process_info process;
		struct thread_info thread;
		struct sample sample;
		struct metrics metrics;
		struct app_track track;
		struct app_event app;
	};
	uint64_t flows[MAX_APP_FLOWS];
};

/* Counts itself among the inputs of `counters`, which the caller keeps. */
struct translator translator__init(struct id_counters *counters, int64_t offset_ns);

/* What `event` then points to lasts until the next call. */
int translator__apply(struct translator *translator, struct event *event);
void translator__free(struct translator *translator);
