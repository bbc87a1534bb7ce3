/* Which functions changed between the sides of a comparison. */
#pragma once

#include "analysis/finding.h"
#include "analysis/functions/runs.h"

struct function_change {
	struct stack_frame frame; /* at the line of its main figure */
	struct finding findings[FUNCTION_FIGURES];
	enum function_figure main; /* the one that says most */
	double weight;		   /* 0 unless it changed */
};

DEFINE_VECTOR(function_changes, struct function_change);

/*
 * Fills an empty list with the functions that are large enough to judge. Those that changed come
 * first, and of them the one that best accounts for the change. Gives 0 or -ENOMEM.
 */
int function_changes__find(struct function_changes *changes, const struct function_runs *runs);

/*
 * If the first is only blocked for longer or shorter: a function whose own CPU time may account
 * for that, though noise leaves it with no verdict. Or NULL.
 */
const struct function_change *function_changes__suspect(const struct function_changes *changes);

static inline const struct finding *function_change__main(const struct function_change *change)
{
	return &change->findings[change->main];
}
