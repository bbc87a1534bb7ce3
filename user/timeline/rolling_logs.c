#include "timeline/rolling_logs.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/util.h"
#include "formats/import.h"

#define PART_PREFIX "events_"
#define STATUS_PREFIX "appstatus_"
#define FIRST_KEY "\"Event\""
#define FIRST_KEY_WITHIN 64

struct log_part {
	struct log_part *earlier; /* named before it */
	const char *path;
	uint64_t index;
	bool is_compact;
};

/* The name of the application, with its suffixes. NULL if this is no part's name. */
static const char *parse_name(const char *path, uint64_t *index)
{
	const char *name = basename(path);
	char *end;

	if (strncmp(name, PART_PREFIX, strlen(PART_PREFIX)) != 0 ||
	    !isdigit((unsigned char)name[strlen(PART_PREFIX)]))
		return NULL;
	*index = strtoull(name + strlen(PART_PREFIX), &end, 10);
	return *end == '_' ? end + 1 : NULL;
}

bool rolling_logs__is_part(const char *path, struct bytes start)
{
	uint64_t index;

	/* The part that is being written may have nothing in it yet. */
	return parse_name(path, &index) &&
	       (!start.size || memmem(start.data, MIN(start.size, FIRST_KEY_WITHIN), FIRST_KEY,
				      strlen(FIRST_KEY)));
}

bool rolling_logs__is_status(const char *path)
{
	return strncmp(basename(path), STATUS_PREFIX, strlen(STATUS_PREFIX)) == 0;
}

/* A log is its folder and its application. Spark puts no dot in the name of that. */
static uint64_t key_of(const char *path, const char *application)
{
	AUTO_FREE char *folder = strndup(path, (size_t)(basename(path) - path));
	AUTO_FREE char *real = folder ? realpath(*folder ? folder : ".", NULL) : NULL;

	return hash__mix(hash__bytes(application, strcspn(application, ".")), real ? real : "");
}

int rolling_logs__add(struct timeline *timeline, const struct input *input)
{
	struct log_part *part = arena__alloc(&timeline->texts, sizeof(*part));
	struct app_input added = { .input = *input }, *app = APPS_OF(timeline);
	size_t place = 0;
	const char *application;

	if (!part)
		return log__out_of_memory();
	application = parse_name(input->path, &part->index);
	added.log_key = key_of(input->path, application);
	while (place < APP_COUNT(timeline) && app[place].log_key != added.log_key)
		place++;
	if (place == APP_COUNT(timeline) && buffer__append(&timeline->apps, &added, sizeof(added)))
		return log__out_of_memory();
	app = &APPS_OF(timeline)[place];
	part->path = input->path;
	part->is_compact = strstr(application, ".compact");
	part->earlier = app->log_parts;
	app->log_parts = part;
	return 0;
}

/* Of two with one index, the compact one comes first, and else the unpacked copy. */
static int compare_parts(const void *left, const void *right)
{
	const struct log_part *a = left, *b = right;

	if (a->index != b->index)
		return a->index < b->index ? -1 : 1;
	if (a->is_compact != b->is_compact)
		return a->is_compact ? -1 : 1;
	return strcmp(basename(a->path), basename(b->path));
}

/* As Spark does, it starts from the last compact part, which stands for all before it. */
static size_t first_to_read(const struct log_part *parts, size_t count)
{
	size_t first = 0;

	for (size_t i = 0; i < count; i++)
		if (parts[i].is_compact)
			first = i;
	return first;
}

static int read_sorted(const struct log_part *parts, size_t count, struct app_input *app)
{
	AUTO_FREE const char **paths = calloc(count, sizeof(*paths));
	size_t taken = 0;
	bool has_holes = !parts->is_compact && parts->index > 1;
	int error;

	if (!paths)
		return log__out_of_memory();
	for (size_t i = 0; i < count; i++) {
		if (i && parts[i].index == parts[i - 1].index)
			continue;
		has_holes |= i && parts[i].index != parts[i - 1].index + 1;
		paths[taken++] = parts[i].path;
	}
	app->input.path = parts->path;
	error = import__read_parts(paths, taken, app->input.path, &app->trace);
	if (!error && has_holes)
		app_trace__skip(app->trace, "runs of parts that are missing from the rolling log");
	if (!error && parts->is_compact)
		app_trace__skip(app->trace, "runs of finished jobs that Spark has compacted away");
	return error;
}

int rolling_logs__read(struct app_input *app)
{
	CLEANUP(buffer__free) struct buffer list = { 0 };
	struct log_part *parts;
	size_t count, first;

	for (const struct log_part *part = app->log_parts; part; part = part->earlier)
		if (buffer__append(&list, part, sizeof(*part)))
			return log__out_of_memory();
	parts = BUFFER_ITEMS(&list, struct log_part);
	count = BUFFER_COUNT(&list, struct log_part);
	if (!count)
		return 0;
	qsort(parts, count, sizeof(*parts), compare_parts);
	first = first_to_read(parts, count);
	return read_sorted(parts + first, count - first, app);
}
