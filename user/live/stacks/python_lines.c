#include "live/stacks/python_lines.h"

#include <stdbool.h>

#define NO_LINE_STEP (-128)

#define ENTRY_BEGINS 0x80
#define VARINT_GOES_ON 0x40
#define VARINT_BITS 6
#define CODE_UNIT_BYTES 2

enum location_kind {
	LOCATION_ONE_LINE = 10, /* and the next two, which step by one and two lines */
	LOCATION_NO_COLUMNS = 13,
	LOCATION_LONG = 14,
};

/* 3.9: each pair steps to the address at which its step of the line applies. */
static int64_t line_by_starts(struct bytes table, int64_t line, int64_t position)
{
	for (size_t at = 0; at + 1 < table.size; at += 2) {
		position -= table.data[at];
		if (position < 0)
			break;
		line += (int8_t)table.data[at + 1];
	}
	return line;
}

/* 3.10: each pair is the length of a range, and the step to its line. */
static int64_t line_by_ranges(struct bytes table, int64_t line, int64_t position)
{
	for (size_t at = 0; at + 1 < table.size; at += 2) {
		if ((int8_t)table.data[at + 1] != NO_LINE_STEP)
			line += (int8_t)table.data[at + 1];
		position -= table.data[at];
		if (position < 0)
			return line;
	}
	return 0;
}

static int64_t signed_varint(struct bytes table, size_t at)
{
	uint32_t value = 0;

	for (int shift = 0; at < table.size && shift < 32; shift += VARINT_BITS, at++) {
		value |= (uint32_t)(table.data[at] & (VARINT_GOES_ON - 1)) << shift;
		if (!(table.data[at] & VARINT_GOES_ON))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

/* From 3.11: only an entry's first byte has its top bit set. It holds a kind and a length. */
static int64_t line_by_locations(struct bytes table, int64_t line, int64_t position)
{
	for (size_t at = 0; at < table.size; at++) {
		int kind = table.data[at] >> 3 & 15, units = (table.data[at] & 7) + 1;

		if (!(table.data[at] & ENTRY_BEGINS))
			continue;
		if (kind == LOCATION_NO_COLUMNS || kind == LOCATION_LONG)
			line += signed_varint(table, at + 1);
		else if (kind >= LOCATION_ONE_LINE && kind < LOCATION_NO_COLUMNS)
			line += kind - LOCATION_ONE_LINE;
		position -= (int64_t)units * CODE_UNIT_BYTES;
		if (position < 0)
			return line;
	}
	return 0;
}

/* An instruction that has no line of its own gets that of the one before it. */
uint32_t python_lines__find(uint32_t version, struct bytes table, int32_t first_line,
			    int32_t position)
{
	int64_t line;

	if (position < 0)
		line = first_line;
	else if (version == 309)
		line = line_by_starts(table, first_line, position);
	else if (version == 310)
		line = line_by_ranges(table, first_line, position);
	else
		line = line_by_locations(table, first_line, position);
	return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
