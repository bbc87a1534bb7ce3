#include "timeline/rolling_logs.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "formats/import.h"

#define PIECE_PREFIX "events_"
#define STATUS_PREFIX "appstatus_"
#define FIRST_KEY "\"Event\""
#define FIRST_KEY_WITHIN 64

/* The name of the application, with its suffixes. NULL if this is no piece's name. */
static const char *parse_name(const char *path, uint64_t *index)
{
	const char *name = basename(path);
	char *end;

	if (!text__starts_with(name, PIECE_PREFIX) ||
	    !isdigit((unsigned char)name[strlen(PIECE_PREFIX)]))
		return NULL;
	*index = strtoull(name + strlen(PIECE_PREFIX), &end, 10);
	return *end == '_' ? end + 1 : NULL;
}

bool rolling_logs__is_piece(const char *path, struct bytes start)
{
	uint64_t index;

	/* The piece that is being written may have nothing in it yet. */
	return parse_name(path, &index) &&
	       (!start.size || memmem(start.data, MIN(start.size, FIRST_KEY_WITHIN), FIRST_KEY,
				      strlen(FIRST_KEY)));
}

bool rolling_logs__is_status(const char *path)
{
	return text__starts_with(basename(path), STATUS_PREFIX);
}

/* A log is its folder and its application. Spark puts no dot in the name of that. */
static uint64_t key_of(const char *path, const char *application)
{
	AUTO_FREE char *folder = strndup(path, (size_t)(basename(path) - path));
	AUTO_FREE char *real = folder ? realpath(*folder ? folder : ".", NULL) : NULL;

	return hash__mix(hash__bytes(application, strcspn(application, ".")), real ? real : "");
}

/* NULL if out of memory. */
static struct app_input *need_log(struct plan *plan, const struct input *input, uint64_t key)
{
	vector__for_each (&plan->apps, app)
		if (app->log_key == key)
			return app;
	if (vector__append(&plan->apps, (struct app_input){ .input = *input, .log_key = key }))
		return NULL;
	return vector__last(&plan->apps);
}

int rolling_logs__add(struct plan *plan, const struct input *input)
{
	struct log_piece piece = { .path = input->path };
	const char *application = parse_name(input->path, &piece.index);
	struct app_input *app = need_log(plan, input, key_of(input->path, application));

	piece.is_compact = strstr(application, ".compact");
	if (!app || vector__append(&app->log_pieces, piece))
		return log__out_of_memory();
	return 0;
}

/* Of two with one index, the compact one comes first, and else the unpacked copy. */
static int compare_pieces(const void *left, const void *right)
{
	const struct log_piece *a = left, *b = right;

	if (a->index != b->index)
		return a->index < b->index ? -1 : 1;
	if (a->is_compact != b->is_compact)
		return a->is_compact ? -1 : 1;
	return strcmp(basename(a->path), basename(b->path));
}

/* As Spark does, it starts from the last compact piece, which stands for all before it. */
static size_t first_to_read(const struct log_piece *pieces, size_t count)
{
	size_t first = 0;

	for (size_t i = 0; i < count; i++)
		if (pieces[i].is_compact)
			first = i;
	return first;
}

static int read_sorted(const struct log_piece *pieces, size_t count, struct app_input *app)
{
	AUTO_FREE const char **paths = calloc(count, sizeof(*paths));
	size_t taken = 0;
	bool has_holes = !pieces->is_compact && pieces->index > 1;
	int error;

	if (!paths)
		return log__out_of_memory();
	for (size_t i = 0; i < count; i++) {
		if (i && pieces[i].index == pieces[i - 1].index)
			continue;
		if (i && pieces[i].index != pieces[i - 1].index + 1)
			has_holes = true;
		paths[taken++] = pieces[i].path;
	}
	app->input.path = pieces->path;
	error = import__read_log(paths, taken, app->input.path, &app->trace);
	if (!error && has_holes)
		app_trace__skip(app->trace, "runs of parts that are missing from the rolling log");
	if (!error && pieces->is_compact)
		app_trace__skip(app->trace, "runs of finished jobs that Spark has compacted away");
	return error;
}

int rolling_logs__read(struct app_input *app)
{
	size_t count = app->log_pieces.count, first;
	int error;

	if (!count)
		return 0;
	vector__sort(&app->log_pieces, compare_pieces);
	first = first_to_read(app->log_pieces.items, count);
	error = read_sorted(app->log_pieces.items + first, count - first, app);
	vector__free(&app->log_pieces);
	return error;
}
