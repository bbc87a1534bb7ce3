/* The tasks of each Spark stage: how long they took, and what the slowest one did. */
#pragma once

#include "analysis/path/graph.h"
#include "base/idmap.h"

#define UNKNOWN_FIGURE (-1)

enum task_figure {
	TASK_GC_NS,
	TASK_FETCH_WAIT_NS,
	TASK_SHUFFLE_WRITE_NS,
	TASK_SHUFFLE_READ_BYTES,
	TASK_FIGURES,
};

struct spark_task {
	int64_t id, stage;
	const struct name *executor;
	uint64_t start_ns, duration_ns;
	int64_t figures[TASK_FIGURES];
};

struct stage {
	struct u64_vector durations;
	uint64_t median_ns;
	struct time_range range; /* of its tasks */
	struct spark_task slowest;
	bool is_asked;
};

/* A zeroed struct is empty. */
struct stages {
	struct idmap by_id, executors;
	VECTOR(struct stage *) list; /* once finished, the one whose slowest task lags most first */
};

/* These give 0 or -ENOMEM. */
int stages__track(struct stages *stages, struct names *names, const struct app_track *track);
int stages__event(struct stages *stages, const struct app_event *app);

void stages__finish(struct stages *stages);

/* Marks the stage that a subject of this name is, or else those whose tasks lie in its time. */
void stages__ask(struct stages *stages, const char *name, struct time_range range);
void stages__free(struct stages *stages);
