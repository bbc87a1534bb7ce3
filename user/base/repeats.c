#include "base/repeats.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"
#include "base/idmap.h"
#include "base/units.h"
#include "base/util.h"

#define MAX_GROUPS 256
#define NAMED_SUBJECTS 3

struct repeat_group {
	uint64_t shape;
	char *first;
	struct idmap messages, subjects; /* sets of hashes, since a file may be read twice */
	char *other_subjects[NAMED_SUBJECTS];
};

static uint64_t shape_of(const char *text)
{
	char words[MESSAGE_SIZE];
	size_t length = 0;

	for (; *text && length < sizeof(words); text++)
		if (!isdigit((unsigned char)*text) && *text != ',')
			words[length++] = *text;
	return hash__bytes(words, length);
}

static struct repeat_group *group_of(struct repeats *repeats, const char *message, uint64_t shape)
{
	struct repeat_group added = { .shape = shape };

	vector__for_each (&repeats->groups, group)
		if (group->shape == shape)
			return group;
	if (repeats->groups.count == MAX_GROUPS)
		return NULL;
	added.first = strdup(message);
	if (!added.first || vector__append(&repeats->groups, added)) {
		free(added.first);
		return NULL;
	}
	return vector__last(&repeats->groups);
}

/* Returns whether it is new. */
static bool add_to_set(struct idmap *set, const char *text)
{
	size_t before = set->count;

	idmap__put(set, hash__bytes(text, strlen(text)), (void *)text);
	return set->count > before;
}

bool repeats__add(struct repeats *repeats, const char *message, const char *subject)
{
	const char *rest = message + MIN(strlen(subject), strlen(message));
	struct repeat_group *group = group_of(repeats, message, shape_of(rest));
	size_t others;

	if (!group)
		return false;
	others = group->subjects.count;
	add_to_set(&group->messages, message);
	if (add_to_set(&group->subjects, subject) && others && others <= NAMED_SUBJECTS)
		group->other_subjects[others - 1] = strdup(subject);
	return true;
}

static void describe(const struct repeat_group *group, FILE *line)
{
	fputs(group->first, line);
	if (group->messages.count <= 1)
		return;
	fprintf(line, " (and %s more like it", units__count(group->messages.count - 1).text);
	for (int i = 0; i < NAMED_SUBJECTS && group->other_subjects[i]; i++)
		fprintf(line, "%s %s", i ? "," : ":", group->other_subjects[i]);
	fputs(group->subjects.count > NAMED_SUBJECTS + 1 ? ", ...; -v shows each)"
							 : "; -v shows each)",
	      line);
}

void repeats__drain(struct repeats *repeats, void (*print)(const char *line))
{
	vector__for_each (&repeats->groups, group) {
		char text[MESSAGE_SIZE] = "";
		FILE *line = fmemopen(text, sizeof(text) - 1, "w");

		if (line) {
			describe(group, line);
			fclose(line);
		}
		print(line ? text : group->first);
		free(group->first);
		idmap__clear(&group->messages, NULL);
		idmap__clear(&group->subjects, NULL);
		for (int j = 0; j < NAMED_SUBJECTS; j++)
			free(group->other_subjects[j]);
	}
	vector__free(&repeats->groups);
}
