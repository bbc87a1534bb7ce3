/* Which of a comparison's subjects are shown, in which list and in what order. */
#pragma once

#include "analysis/change.h"
#include "analysis/ranking.h"

enum row_list {
	LIST_PHASES,
	LIST_HOST_PHASES,
	LIST_SPANS,
	LISTS,
};

/* By enum verdict. */
extern const char *const verdict_names[];

size_t comparison_rows__count(const struct comparison *comparison, enum row_list list);

/*
 * Fills an empty ranking. The rows are in the runs' own order, unless there are more than
 * its limit: then it has those that matter most, first.
 */
int comparison_rows__choose(const struct comparison *comparison, enum row_list list,
			    struct ranking *rows);
struct change comparison_rows__change_at(const struct comparison *comparison,
					 const struct ranking *rows, size_t place);

static inline const char *text_or_null(const struct name *name)
{
	return name ? name->text : NULL;
}
