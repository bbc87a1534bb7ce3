#include "live/probes/matching.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "symbols/demangle.h"

#define MAX_COMPARED 127

static bool matches(const char *pattern, const char *name)
{
	return name && (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0);
}

bool matching__symbol(const char *pattern, const char *symbol)
{
	AUTO_FREE char *plain = NULL;

	if (matches(pattern, symbol))
		return true;
	plain = demangle(symbol, strchr(pattern, '('));
	return matches(pattern, plain);
}

static size_t edit_distance(const char *from, const char *to)
{
	size_t length = strnlen(to, MAX_COMPARED), row[MAX_COMPARED + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; i < MAX_COMPARED && from[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			bool differs = tolower((unsigned char)from[i]) !=
				       tolower((unsigned char)to[j - 1]);
			size_t replaced = differs ? diagonal + 1 : diagonal;

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

struct suggestions suggestions__for(const char *wanted)
{
	return (struct suggestions){ .wanted = wanted };
}

void suggestions__consider(struct suggestions *suggestions, const char *name)
{
	size_t limit = MAX(strlen(suggestions->wanted) / 3, 2), at = 0;
	struct suggestion candidate = { .distance = edit_distance(suggestions->wanted, name) };

	/* A name that holds the wanted one, such as ns::name, is near whatever its length. */
	if (candidate.distance > limit && !strcasestr(name, suggestions->wanted))
		return;
	text__clean_into(candidate.name, sizeof(candidate.name), name);
	for (; at < suggestions->count && suggestions->best[at].distance <= candidate.distance;
	     at++)
		if (strcmp(suggestions->best[at].name, candidate.name) == 0)
			return;
	if (at == MAX_SUGGESTIONS)
		return;
	suggestions->count = MIN(suggestions->count + 1, MAX_SUGGESTIONS);
	memmove(&suggestions->best[at + 1], &suggestions->best[at],
		(suggestions->count - 1 - at) * sizeof(candidate));
	suggestions->best[at] = candidate;
}

const char *suggestions__text(struct suggestions *suggestions)
{
	char *end = suggestions->text;

	for (size_t i = 0; i < suggestions->count; i++) {
		if (i == 0)
			end = stpcpy(end, "; did you mean ");
		else
			end = stpcpy(end, i + 1 < suggestions->count ? ", " : " or ");
		end = stpcpy(end, suggestions->best[i].name);
	}
	stpcpy(end, suggestions->count ? "?" : "");
	return suggestions->text;
}
