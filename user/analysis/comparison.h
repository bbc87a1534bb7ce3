/* Two sets of runs, gathered by name. A zeroed struct is empty. */
#pragma once

#include "analysis/functions/changes.h"
#include "analysis/report.h"
#include "analysis/settings.h"
#include "base/arena.h"

/* A phase's or span's total in one run. */
struct measurement {
	const struct measurement *next;
	uint64_t count, ns;
	uint64_t elapsed_ns; /* that `time` covers: less than `ns` if phases overlap */
	struct split time;
	const struct name *slowest_host;    /* NULL with one host */
	const struct path_item *path_items; /* the largest on its critical path */
	size_t path_item_count;
	uint32_t run;
	bool has_sched;
};

/* A phase, a span or the whole recording. */
struct subject {
	const struct name *name;
	const struct name *host; /* NULL for all hosts together */
	bool is_span, is_whole;
	struct measurement *runs[SIDES]; /* the last first */
};

struct comparison {
	struct names *names;
	size_t runs[SIDES];
	uint64_t lost_in_gaps, incomplete_runs;
	uint64_t lost_events; /* also in omissions */
	uint64_t omitted[OMISSION_KINDS];
	VECTOR(struct subject *) subjects; /* the whole recording first */
	struct idmap by_name;
	struct arena storage;
	struct setting settings[SETTING_COUNT];
	struct function_runs function_runs;
	struct function_changes functions; /* once finished */
};

int comparison__add(struct comparison *comparison, enum side side, const struct report *report);

/* After the last run. Both print any failure. */
int comparison__finish(struct comparison *comparison);

void comparison__free(struct comparison *comparison);

static inline size_t comparison__count(const struct comparison *comparison)
{
	return comparison->subjects.count;
}

static inline const struct subject *comparison__subject(const struct comparison *comparison,
							size_t index)
{
	return comparison->subjects.items[index];
}
