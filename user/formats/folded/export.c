/* Folded stacks, as flame graph tools read them: a line for each stack, with its weight. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/idmap.h"
#include "base/log.h"
#include "base/util.h"
#include "formats/stack_picker.h"
#include "model/frame.h"

struct stack_line {
	uint64_t weight;
	char text[];
};

struct folder {
	struct stack_picker picker;
	struct idmap lines;
	struct buffer text;
};

/* A semicolon would end the frame, and a control character might end the line. */
static char harmless(char character)
{
	if (character == ';')
		return ':';
	if ((unsigned char)character < ' ')
		return ' ';
	return character;
}

static int add_frame(struct buffer *text, const char *name)
{
	size_t length = strlen(name);
	char *out = buffer__extend(text, length + 1);

	if (!out)
		return -ENOMEM;
	for (size_t i = 0; i < length; i++)
		out[i] = harmless(name[i]);
	out[length] = ';';
	return 0;
}

static int add_sample(struct folder *folder, const struct picked_stack *picked)
{
	const struct sample *sample = picked->sample;
	struct buffer *text = &folder->text;
	struct stack_line *line;
	uint64_t key;
	int error;

	text->size = 0;
	error = picked->host ? add_frame(text, picked->host) : 0;
	error = error ? error : add_frame(text, picked->thread);
	for (uint32_t i = 0; i < sample->depth && !error; i++)
		error = add_frame(text, frame__label(&sample->frames[i]).text);
	if (error)
		return log__out_of_memory();
	text->data[text->size - 1] = '\0';
	key = hash__bytes(text->data, text->size);
	while ((line = idmap__get(&folder->lines, key)) &&
	       strcmp(line->text, (char *)text->data) != 0)
		key++;
	if (!line && !(line = idmap__put_new(&folder->lines, key, sizeof(*line) + text->size)))
		return log__out_of_memory();
	memcpy(line->text, text->data, text->size);
	line->weight += sample->kind == SAMPLE_BLOCKED ? sample->weight_ns / NS_PER_US : 1;
	return 0;
}

static int consume(void *context, const struct event *event)
{
	struct folder *folder = context;
	struct picked_stack picked;
	int error = stack_picker__take(&folder->picker, event, &picked);

	return error || !picked.sample ? error : add_sample(folder, &picked);
}

static int create(const struct export_target *target, const struct trace_header *headers,
		  struct state *state, struct sink *sink)
{
	struct folder *folder = calloc(1, sizeof(*folder));

	(void)state;
	*sink = (struct sink){ consume, folder };
	if (!folder)
		return log__out_of_memory();
	folder->picker = stack_picker__init(target, headers);
	return 0;
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp((*(struct stack_line *const *)left)->text,
		      (*(struct stack_line *const *)right)->text);
}

static int finish(void *context, uint64_t event_count)
{
	struct folder *folder = context;
	AUTO_FREE struct stack_line **lines =
		calloc(folder->lines.count + 1, sizeof(struct stack_line *));
	struct stack_line *line;
	size_t count = 0;

	(void)event_count;
	if (!lines)
		return log__out_of_memory();
	if (stack_picker__check(&folder->picker))
		return -ENODATA;
	idmap__for_each (&folder->lines, line)
		lines[count++] = line;
	qsort(lines, count, sizeof(struct stack_line *), compare_lines);
	for (size_t i = 0; i < count; i++)
		if (dprintf(folder->picker.target.fd, "%s %" PRIu64 "\n", lines[i]->text,
			    lines[i]->weight) < 0)
			return log__errno("cannot write %s", folder->picker.target.name);
	return 0;
}

static void destroy(void *context)
{
	struct folder *folder = context;

	if (!folder)
		return;
	stack_picker__free(&folder->picker);
	idmap__clear(&folder->lines, free);
	buffer__free(&folder->text);
	free(folder);
}

const struct export_format folded_format = { create, finish, destroy, .holds_stacks = true };
