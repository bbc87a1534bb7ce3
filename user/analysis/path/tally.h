/* Adds up the paths of any number of subjects, in bounded memory. */
#pragma once

#include "analysis/functions/table.h"
#include "analysis/path/wakers.h"
#include "analysis/path/walk.h"

/* As the holder of a CPU. */
#define UNTRACED_THREAD UINT32_MAX

/* Segments that are alike. */
struct path_cause {
	uint32_t thread, resource, lock;
	uint32_t other; /* the thread that held the CPU, or an untraced waker */
	uint8_t part;
	bool has_timed_out;
	bool is_folded; /* it stands for many light ones, and has only a program and a part */
	uint16_t host;
	uint32_t tid;
	const struct name *program;
	uint64_t ns, longest_ns;
	struct path_route route; /* of the longest */
};

/* The function that a thread was most in, for one part of its time. */
struct leading_function {
	struct stack_frame frame; /* at the line with the most time */
	uint64_t ns, line_ns;
};

struct path_tally {
	struct path_survey *survey;
	uint64_t subject_count, total_ns, network_ns, folded_ns, steps;
	bool is_partial; /* some subject's begin or end was not seen */
	struct split time;
	struct idmap causes;
	size_t cause_limit;
	struct idmap queued; /* of uint64_t, by thread */
	struct function_table functions;
	struct idmap function_shares, leaders;
	struct waker_table wakers;
};

struct path_tally path_tally__empty(struct path_survey *survey);

/* Leaves any failure in the graph. */
void path_tally__add(struct path_tally *tally, const struct path_subject *subject);

/* NULL if it has no stacks. */
const struct leading_function *path_tally__function(const struct path_tally *tally,
						    const struct path_cause *cause);
uint64_t path_tally__queued_ns(const struct path_tally *tally, uint32_t thread);

void path_tally__free(struct path_tally *tally);
