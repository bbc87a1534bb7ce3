#include "live/stitch/mark_names.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/hash.h"

#define NAMES_FOR_ANY_SERIES 16384
#define NAMES_IN_A_SHORT_SERIES 256
#define MAX_NAMES_IN_GROUP 24576
#define OPERATION_STEPS 3 /* submit, input-ready and done */

/* Each step of an operation adds a name. A quarter of the table is for functions and frames. */
_Static_assert((MARK_GROUPS + OPERATION_STEPS) * MAX_NAMES_IN_GROUP <= MAX_NAMES * 3 / 4,
	       "marks could fill the table");

/* Names that differ only in words with digits, such as "item 17" and "item 3fa9", are a series. */
static uint64_t series_of(enum mark_group group, const char *text)
{
	uint64_t series = group;

	while (*text) {
		const char *word = text;
		bool has_digit = false;

		for (; isalnum((unsigned char)*text); text++)
			has_digit |= isdigit((unsigned char)*text) != 0;
		if (text == word)
			text++;
		if (!has_digit)
			series = series * 31 + hash__bytes(word, (size_t)(text - word));
	}
	return series;
}

const struct name *mark_names__intern(struct mark_names *budget, struct names *names,
				      enum mark_group group, const char *text)
{
	const struct name *name = names__find(names, text);
	uint32_t *in_series;
	uint64_t series;

	if (name || budget->counts[group] == MAX_NAMES_IN_GROUP)
		return name;
	series = series_of(group, text);
	in_series = idmap__get(&budget->series_counts, series);
	if (!in_series)
		in_series = idmap__put_new(&budget->series_counts, series, sizeof(*in_series));
	if (!in_series || (budget->counts[group] >= NAMES_FOR_ANY_SERIES &&
			   *in_series >= NAMES_IN_A_SHORT_SERIES))
		return NULL;
	budget->counts[group]++;
	++*in_series;
	return names__intern(names, text);
}

void mark_names__free(struct mark_names *budget)
{
	idmap__clear(&budget->series_counts, free);
}
