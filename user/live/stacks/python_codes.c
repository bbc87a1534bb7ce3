#include "live/stacks/python_codes.h"

#include <string.h>
#include <unistr.h>

#include "base/errand.h"
#include "base/proc.h"
#include "base/util.h"
#include "live/left_out.h"
#include "live/stacks/python_lines.h"
#include "live/stacks/python_reader.h"
#include "python_layouts.h"

/* More than the kernel remembers, since a stack is named some time after it was taken. */
#define CODES_IN_BUCKET 4
/* The collector's keys have buckets of their own, so they push out none that the kernel counts on.
 */
#define BUCKET_COUNT (2 * CODE_BUCKETS)
#define MAX_TABLE_BYTES (64 * MIB)

/* Python keeps a stray byte of a path as this plus the byte. */
#define ESCAPED_BYTES 0xdc00
#define UTF8_TEXT_SIZE (2 * MAX_CODE_TEXT + 1)

struct python_code {
	uint64_t key;
	uint32_t version;
	int32_t first_line;
	int32_t last_position;
	uint32_t last_line; /* of that position, or 0 */
	bool has_lines;
	const char *texts[CODE_TEXTS];
	struct bytes table;
	uint8_t storage[];
};

struct code_bucket {
	struct python_code *codes[CODES_IN_BUCKET]; /* newest first */
};

struct second_reading {
	uint32_t pid;
	struct record_code code;
};

static struct code_bucket *bucket_of(const struct python_codes *codes, uint64_t key)
{
	return &codes->buckets[2 * CODE_BUCKET(key) + (key & CODE_KEY_OF_KERNEL)];
}

/* Returns the size with the NUL. */
static size_t to_utf8(const struct python_text *text, uint8_t out[UTF8_TEXT_SIZE])
{
	size_t size = MIN(text->size, MAX_CODE_TEXT), width = text->width, length = 0;

	for (size_t at = 0; width && width <= sizeof(ucs4_t) && at + width <= size; at += width) {
		ucs4_t character = 0;
		int added;

		memcpy(&character, text->bytes + at, width);
		added = u8_uctomb(out + length, character, (int)(UTF8_TEXT_SIZE - 1 - length));
		if (added > 0)
			length += (size_t)added;
		else if (length < UTF8_TEXT_SIZE - 1)
			out[length++] =
				character - ESCAPED_BYTES <= UINT8_MAX ? (uint8_t)character : '?';
	}
	out[length] = '\0';
	return length + 1;
}

static struct python_code *new_code(const struct record_code *record, bool keeps_table)
{
	size_t table_size = keeps_table ? MIN(record->table_size, MAX_LINE_TABLE) : 0;
	uint8_t texts[CODE_TEXTS * UTF8_TEXT_SIZE];
	size_t starts[CODE_TEXTS], size = 0;
	struct python_code *code;

	for (int i = 0; i < CODE_TEXTS; i++) {
		starts[i] = size;
		size += to_utf8(&record->texts[i], texts + size);
	}
	code = malloc(sizeof(*code) + size + table_size);
	if (!code)
		return NULL;
	*code = (struct python_code){
		.key = record->key,
		.version = python_layouts[record->head.small].version,
		.first_line = record->first_line,
		/* An empty table of 3.9 is whole, and would put everything on the first line. */
		.has_lines = keeps_table && (table_size || !(record->head.flags & CODE_IS_PARTIAL)),
		.table = { code->storage + size, table_size },
	};
	memcpy(mempcpy(code->storage, texts, size), record->table, table_size);
	for (int i = 0; i < CODE_TEXTS; i++)
		code->texts[i] = (const char *)code->storage + starts[i];
	return code;
}

static void keep(struct python_codes *codes, const struct record_code *record)
{
	struct python_code **slots = bucket_of(codes, record->key)->codes;
	struct python_code *code = new_code(record, codes->table_bytes < MAX_TABLE_BYTES);
	size_t replaced = 0;

	if (!code)
		return;
	while (replaced < CODES_IN_BUCKET - 1 && slots[replaced] &&
	       slots[replaced]->key != code->key)
		replaced++;
	codes->table_bytes +=
		code->table.size - (slots[replaced] ? slots[replaced]->table.size : 0);
	free(slots[replaced]);
	for (; replaced; replaced--)
		slots[replaced] = slots[replaced - 1];
	slots[0] = code;
}

static void read_again(void *data)
{
	struct second_reading *reading = data;
	struct target_memory memory = { proc__read_memory, proc__live_thread(reading->pid) };

	python_reader__describe_again(memory, &reading->code);
}

/* The kernel cannot wait for a page, as for the names of a frozen module that nothing has read. */
static void keep_completed(struct python_codes *codes, uint32_t pid,
			   const struct record_code *record)
{
	static const struct errand_kind kind = { read_again, NULL, MEMORY_PATIENCE_NS };
	AUTO_FREE struct second_reading *reading = calloc(1, sizeof(*reading));

	if (!reading)
		return;
	reading->pid = pid;
	memcpy(&reading->code, record, CODE_HEAD_SIZE + MIN(record->table_size, MAX_LINE_TABLE));
	if (errand__run(&kind, pid, reading, sizeof(*reading)) == ERRAND_STUCK)
		left_out__stuck_read("the name of a Python function of process %u", pid);
	keep(codes, &reading->code);
}

void python_codes__add(struct python_codes *codes, uint32_t pid, const struct record_code *record)
{
	if (!codes->buckets)
		codes->buckets = calloc(BUCKET_COUNT, sizeof(*codes->buckets));
	if (!codes->buckets || record->head.small >= PYTHON_LAYOUTS)
		return;
	if (pid && (record->head.flags & CODE_IS_PARTIAL))
		keep_completed(codes, pid, record);
	else
		keep(codes, record);
}

static struct python_code *find(const struct python_codes *codes, uint64_t key)
{
	for (int i = 0; codes->buckets && i < CODES_IN_BUCKET; i++) {
		struct python_code *code = bucket_of(codes, key)->codes[i];

		if (code && code->key == key)
			return code;
	}
	return NULL;
}

static uint32_t line_at(struct python_code *code, int32_t position)
{
	if (code->has_lines && (!code->last_line || code->last_position != position)) {
		code->last_position = position;
		code->last_line =
			python_lines__find(code->version, code->table, code->first_line, position);
	}
	return code->last_line;
}

struct named_frame python_codes__name(struct python_codes *codes, const struct python_frame *frame)
{
	struct python_code *code = find(codes, frame->code);
	struct named_frame named = { UNKNOWN_FRAME, PYTHON_MODULE, .language = LANGUAGE_PYTHON };

	if (!code)
		return named;
	if (code->texts[CODE_NAME][0])
		named.function = code->texts[CODE_NAME];
	if (strcmp(code->texts[CODE_QUALIFIED_NAME], named.function) != 0)
		named.qualified = code->texts[CODE_QUALIFIED_NAME];
	named.file = code->texts[CODE_FILE];
	named.line = line_at(code, frame->position);
	return named;
}

void python_codes__free(struct python_codes *codes)
{
	for (size_t i = 0; codes->buckets && i < BUCKET_COUNT; i++)
		for (int slot = 0; slot < CODES_IN_BUCKET; slot++)
			free(codes->buckets[i].codes[slot]);
	free(codes->buckets);
}
