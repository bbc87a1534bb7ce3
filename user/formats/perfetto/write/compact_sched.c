#include "formats/perfetto/write/compact_sched.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include "base/util.h"
#include "formats/perfetto/varint.h"

#define NAMES_FIELD 5
#define FIRST_OPTIONAL_FIELD 2002
#define COLUMN_HEAD (2 * MAX_VARINT_SIZE)
/* A large host's CPUs take turns at being busy, and must not all keep room for that. */
#define KEPT_ROWS 2048

#define COLUMN(field, kind, member)                               \
	{                                                         \
		field, kind, offsetof(struct compact_row, member) \
	}

/* In the order of their fields. */
static const struct column {
	uint32_t field;
	enum compact_kind kind;
	size_t offset;
} columns[] = {
	COLUMN(1, COMPACT_SWITCH, delta_ns),	COLUMN(2, COMPACT_SWITCH, place),
	COLUMN(3, COMPACT_SWITCH, tid),		COLUMN(4, COMPACT_SWITCH, prio),
	COLUMN(6, COMPACT_SWITCH, name),	COLUMN(7, COMPACT_WAKING, delta_ns),
	COLUMN(8, COMPACT_WAKING, tid),		COLUMN(9, COMPACT_WAKING, place),
	COLUMN(10, COMPACT_WAKING, prio),	COLUMN(11, COMPACT_WAKING, name),
	COLUMN(12, COMPACT_WAKING, extra),	COLUMN(2001, COMPACT_SWITCH, extra),
	COLUMN(2002, COMPACT_SWITCH, resource), COLUMN(2003, COMPACT_SWITCH, culprit),
	COLUMN(2004, COMPACT_WAKING, resource), COLUMN(2005, COMPACT_WAKING, culprit),
};

int32_t compact_sched__add_name(struct compact_sched *sched, const char *name)
{
	struct bytes text = { (const uint8_t *)name, strlen(name) };
	uint8_t *field = buffer__extend(&sched->names, 2 + text.size);

	if (!field)
		return -ENOMEM;
	field[0] = BYTES_TAG(NAMES_FIELD);
	field[1] = (uint8_t)text.size;
	memcpy(field + 2, text.data, text.size);
	return sched->name_count++;
}

static inline int64_t number_at(const struct compact_row *row, size_t offset)
{
	return *(const int32_t *)((const char *)row + offset);
}

/* The values are written first, and moved up to their tag once their length is known. */
static int append_column(const struct compact_rows *rows, const struct column *column,
			 struct buffer *out)
{
	uint8_t *start = buffer__reserve(out, COLUMN_HEAD + rows->count * MAX_VARINT_SIZE);
	/* Copied, since the compiler must assume that any byte written changes them. */
	const struct compact_row *row = rows->items, *end = row + rows->count;
	const size_t offset = column->offset;
	uint8_t *next;
	size_t size;

	if (!start)
		return -ENOMEM;
	next = start + COLUMN_HEAD;
	if (offset == offsetof(struct compact_row, delta_ns))
		for (; row < end; row++)
			next = varint__put(next, row->delta_ns);
	else
		for (; row < end; row++)
			next = varint__put(next, (uint64_t)number_at(row, offset));
	size = (size_t)(next - start) - COLUMN_HEAD;
	next = varint__put(varint__put(start, BYTES_TAG(column->field)), size);
	memmove(next, start + COLUMN_HEAD, size);
	out->size = (size_t)(next + size - out->data);
	return 0;
}

static bool is_needed(const struct compact_rows *rows, const struct column *column)
{
	vector__for_each (rows, row)
		if (column->field < FIRST_OPTIONAL_FIELD || number_at(row, column->offset))
			return true;
	return false;
}

int compact_sched__take(struct compact_sched *sched, struct buffer *out)
{
	int error = 0;

	for (const struct column *column = columns;
	     column < columns + ARRAY_SIZE(columns) && !error; column++) {
		if (column->field == NAMES_FIELD + 1)
			error = buffer__append(out, sched->names.data, sched->names.size);
		if (!error && is_needed(&sched->rows[column->kind], column))
			error = append_column(&sched->rows[column->kind], column, out);
	}
	for (int kind = 0; kind < COMPACT_KINDS; kind++) {
		if (sched->rows[kind].capacity > MAX(8 * sched->rows[kind].count, KEPT_ROWS))
			vector__free(&sched->rows[kind]);
		sched->rows[kind].count = sched->last_ts[kind] = 0;
	}
	sched->names.size = 0;
	sched->name_count = 0;
	return error;
}

void compact_sched__free(struct compact_sched *sched)
{
	for (int kind = 0; kind < COMPACT_KINDS; kind++)
		vector__free(&sched->rows[kind]);
	buffer__free(&sched->names);
}
