#include "formats/perfetto/write/compact_sched.h"

#include "formats/perfetto/write/fields.h"

#define TAG_NAME BYTES_TAG(5)

enum column {
	TIME,
	TID,
	PLACE,
	PRIO,
	NAME,
	EXTRA,
	RESOURCE,
	CULPRIT,
	COLUMNS,
};

struct columns {
	uint8_t *starts[COLUMNS], *ends[COLUMNS];
	bool has_resources, has_culprits;
};

/* The names of one bundle, as fields. */
struct name_fields {
	uint8_t *end;
	uint32_t count;
};

static size_t column_space(size_t row_count)
{
	return row_count * MAX_VARINT_SIZE + SHORT_COLUMN;
}

size_t compact_sched__space(size_t row_count)
{
	return COLUMNS * (column_space(row_count) + column_space(0)) +
	       row_count * (2 + THREAD_NAME_SIZE);
}

static inline uint32_t index_of_name(struct drafted_name *name, uint16_t bundle,
				     struct name_fields *names)
{
	if (name->last_bundle != bundle + 1) {
		name->last_bundle = bundle + 1;
		name->index = names->count++;
		names->end = put_bytes(names->end, TAG_NAME, name->text, name->size);
	}
	return name->index;
}

/* Returns the space that is left. */
static uint8_t *fill_columns(struct columns *columns, struct draft *draft, struct row_list list,
			     struct name_fields *names, uint8_t *space)
{
	/* Copies, since the compiler must assume that any byte written changes the originals. */
	const struct compact_row *rows = draft->rows.items;
	uint32_t resources = 0, culprits = 0;
	uint8_t *ends[COLUMNS];

#pragma GCC unroll 8
	for (int column = 0; column < COLUMNS; column++, space += column_space(list.count))
		columns->starts[column] = ends[column] = space;
	for (size_t i = 0; i < list.count; i++) {
		const struct compact_row row = rows[list.places[i]];

		ends[TIME] = varint__put(ends[TIME], row.delta_ns);
		ends[TID] = varint__put(ends[TID], row.tid);
		ends[PLACE] = varint__put(ends[PLACE], row.place);
		ends[PRIO] = varint__put(ends[PRIO], (uint64_t)row.prio);
		ends[NAME] = varint__put(
			ends[NAME], index_of_name(draft__name(draft, row.name), row.bundle, names));
		ends[EXTRA] = varint__put(ends[EXTRA], row.extra);
		ends[RESOURCE] = varint__put(ends[RESOURCE], row.resource);
		ends[CULPRIT] = varint__put(ends[CULPRIT], row.culprit);
		resources |= row.resource;
		culprits |= row.culprit;
	}
#pragma GCC unroll 8
	for (int column = 0; column < COLUMNS; column++)
		columns->ends[column] = ends[column];
	columns->has_resources = resources;
	columns->has_culprits = culprits;
	return space;
}

static inline uint8_t *put_column(uint8_t *out, uint32_t field, const struct columns *columns,
				  enum column column)
{
	const uint8_t *start = columns->starts[column];
	size_t size = (size_t)(columns->ends[column] - start);

	if (!size)
		return out;
	out = put_field(out, BYTES_TAG(field), size);
	if (size <= SHORT_COLUMN)
		memcpy(out, start, SHORT_COLUMN);
	else
		memcpy(out, start, size);
	return out + size;
}

/* The fields are those of CompactSched in proto/perfetto.proto. */
uint8_t *compact_sched__put(uint8_t *out, struct draft *draft,
			    const struct row_list rows[COMPACT_KINDS], uint8_t *space)
{
	size_t row_count = rows[COMPACT_SWITCH].count + rows[COMPACT_WAKING].count;
	uint8_t *first_name = space;
	struct name_fields names = { first_name, 0 };
	struct columns switches, wakings;

	space += row_count * (2 + THREAD_NAME_SIZE);
	space = fill_columns(&switches, draft, rows[COMPACT_SWITCH], &names, space);
	fill_columns(&wakings, draft, rows[COMPACT_WAKING], &names, space);
	out = put_column(out, 1, &switches, TIME);
	out = put_column(out, 2, &switches, PLACE);
	out = put_column(out, 3, &switches, TID);
	out = put_column(out, 4, &switches, PRIO);
	out = mempcpy(out, first_name, (size_t)(names.end - first_name));
	out = put_column(out, 6, &switches, NAME);
	out = put_column(out, 7, &wakings, TIME);
	out = put_column(out, 8, &wakings, TID);
	out = put_column(out, 9, &wakings, PLACE);
	out = put_column(out, 10, &wakings, PRIO);
	out = put_column(out, 11, &wakings, NAME);
	out = put_column(out, 12, &wakings, EXTRA);
	out = put_column(out, 2001, &switches, EXTRA);
	if (switches.has_resources)
		out = put_column(out, 2002, &switches, RESOURCE);
	if (switches.has_culprits)
		out = put_column(out, 2003, &switches, CULPRIT);
	if (wakings.has_resources)
		out = put_column(out, 2004, &wakings, RESOURCE);
	return wakings.has_culprits ? put_column(out, 2005, &wakings, CULPRIT) : out;
}
