/* The functions of a comparison's runs, and their stacks. A zeroed struct is empty. */
#pragma once

#include "analysis/report.h"
#include "analysis/settings.h"
#include "base/arena.h"

enum function_figure {
	FUNCTION_OWN,
	FUNCTION_TOTAL,
	FUNCTION_BLOCKED, /* its own blocks that were not idle */
	FUNCTION_FIGURES,
};

/* A function in one run. */
struct function_run {
	struct function_run *next;
	uint32_t run; /* among the sampled ones of both sides */
	uint64_t ns[FUNCTION_FIGURES];
	uint32_t visits[FUNCTION_FIGURES];
};

struct compared_function {
	struct stack_frame frame; /* as in the latest run that has it */
	uint32_t blocked_line;
	struct function_run *runs;
	uint64_t weight;
	bool can_be_own; /* in some run. Only such functions are left once it is finished */
};

/* A run that has stacks. */
struct sampled_run {
	enum side side;
	uint64_t period_ns, running_ns, duration_ns;
	double scale; /* from its samples to the CPU time that its switches show */
};

struct function_runs {
	VECTOR(struct sampled_run) runs;
	size_t counts[SIDES];
	VECTOR(struct compared_function *) functions;
	struct idmap by_key;
	struct arena storage;
	/* Of stacks on a CPU, by names alone. Once finished, its times are a run's mean. */
	struct call_tree new_stacks;
	struct u64_vector base_ns; /* for each of its nodes */
};

/* `names` is the comparison's table. Gives 0 or -ENOMEM. */
int function_runs__add(struct function_runs *runs, struct names *names, enum side side,
		       const struct report *report);

/* Joins the functions that are the same but for their paths, and then leaves one of each. */
void function_runs__finish(struct function_runs *runs);

void function_runs__free(struct function_runs *runs);
