#include "symbols/dwarf_source.h"

#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "symbols/by_address.h"
#include "symbols/dwarf_name.h"
#include "symbols/dwarf_unit.h"

#define MAX_UNITS (128 * KIB)
#define MAX_UNIT_RANGES (2 * MIB)
#define MAX_INDEX_BYTES (64 * MIB)
/* Roughly what libdw keeps for each. */
#define ROW_BYTES 64
#define UNIT_BYTES KIB
#define MAX_PARSED_BYTES (2 * MIB)

struct listed_unit {
	Dwarf_Off start, top, end;
	uint64_t last_used; /* 0 while it is unread */
	struct dwarf_unit index;
};

struct dwarf_source {
	const char *path;
	struct dwarf_image *image, *shared;
	VECTOR(struct listed_unit) units;
	struct code_range_vector ranges;
	size_t parsed_bytes, index_bytes;
	uint64_t clock;
	bool has_warned;
};

static Dwarf *dwarf_of(struct dwarf_source *source)
{
	Dwarf *dwarf = dwarf_image__dwarf(source->image);

	if (dwarf && source->shared)
		dwarf_setalt(dwarf, dwarf_image__dwarf(source->shared));
	return dwarf;
}

static bool fill(struct dwarf_source *source, Dwarf_Off at, size_t size)
{
	struct bytes info = dwarf_image__section(source->image, ".debug_info");

	return at < info.size && dwarf_image__fill(source->image, info.data + at, size);
}

/* .debug_aranges would be quicker, but clang writes none, and a program may mix compilers. */
static void list_units(struct dwarf_source *source)
{
	size_t budget = MAX_UNIT_RANGES, header_size;
	Dwarf *dwarf = dwarf_of(source);
	Dwarf_Die top;

	for (Dwarf_Off at = 0, next; source->units.count < MAX_UNITS; at = next) {
		dwarf_image__trim(source->image);
		if (!fill(source, at, ENTRY_BYTES) ||
		    dwarf_nextcu(dwarf, at, &next, &header_size, NULL, NULL, NULL) ||
		    !dwarf_offdie(dwarf, at + header_size, &top) ||
		    vector__append(&source->units,
				   (struct listed_unit){ at, at + header_size, .end = next }))
			break;
		code_ranges__add(&source->ranges, &top, (uint32_t)source->units.count - 1, &budget);
	}
	code_ranges__sort(&source->ranges);
}

/*
 * libdw finds a unit by reading the headers of all before it. It is shown each now, since later
 * they may not be filled in. That takes time, so a file with many units is restarted less often.
 */
static void restart_if_grown(struct dwarf_source *source)
{
	Dwarf_Die top;

	if (source->parsed_bytes <= MAX_PARSED_BYTES + 8 * UNIT_BYTES * source->units.count)
		return;
	dwarf_image__restart(source->image);
	source->parsed_bytes = 0;
	vector__for_each (&source->units, unit) {
		dwarf_image__trim(source->image);
		if (fill(source, unit->start, ENTRY_BYTES))
			dwarf_offdie(dwarf_of(source), unit->top, &top);
	}
}

static void drop_oldest_indexes(struct dwarf_source *source)
{
	while (source->index_bytes > MAX_INDEX_BYTES) {
		struct listed_unit *oldest = NULL;

		vector__for_each (&source->units, unit)
			if (unit->last_used && (!oldest || unit->last_used < oldest->last_used))
				oldest = unit;
		if (!oldest)
			return;
		source->index_bytes -= dwarf_unit__memory(&oldest->index);
		dwarf_unit__free(&oldest->index);
		oldest->last_used = 0;
	}
}

static void warn_of_large_unit(struct dwarf_source *source)
{
	if (!source->has_warned)
		log__warn("a compilation unit in %s is too large, so its frames have no lines",
			  source->path);
	source->has_warned = true;
}

static void read_unit(struct dwarf_source *source, struct listed_unit *unit)
{
	size_t size = unit->end - unit->start;
	ssize_t rows = -E2BIG;
	Dwarf_Die top;

	drop_oldest_indexes(source);
	if (size <= MAX_UNIT_BYTES) {
		if (!fill(source, unit->start, size) ||
		    !dwarf_offdie(dwarf_of(source), unit->top, &top))
			return;
		dwarf_unit__read_scopes(&unit->index, &top);
		rows = dwarf_unit__read_lines(&unit->index, source->image, &top);
	}
	if (rows < 0)
		warn_of_large_unit(source);
	source->index_bytes += dwarf_unit__memory(&unit->index);
	source->parsed_bytes += (size_t)MAX(rows, 0) * ROW_BYTES + size / 16;
	restart_if_grown(source);
}

static struct source_frame place_of(const struct dwarf_unit *unit, uint32_t file, uint32_t line)
{
	if (!line || file >= unit->files.count || !unit->files.items[file])
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = strdup(unit->files.items[file]), .line = line };
}

static struct source_frame place_at(const struct dwarf_unit *unit, uint64_t address)
{
	size_t count = by_address__count_up_to(&unit->rows, address);

	if (!count)
		return (struct source_frame){ 0 };
	return place_of(unit, unit->rows.items[count - 1].file, unit->rows.items[count - 1].line);
}

static char *name_of(struct dwarf_source *source, const struct code_scope *scope)
{
	Dwarf_Die entry;

	return dwarf_offdie(dwarf_of(source), scope->entry, &entry)
		       ? dwarf_name__of(source->image, entry)
		       : NULL;
}

static void add_frames(struct dwarf_source *source, const struct dwarf_unit *unit, uint64_t address,
		       bool names_outermost, struct source_frames *frames)
{
	struct source_frame *frame = source_frames__add(frames, place_at(unit, address));

	for (uint32_t at = code_ranges__find(&unit->ranges, address); at < unit->scopes.count;) {
		const struct code_scope *scope = &unit->scopes.items[at];

		at = scope->caller;
		if (at != NO_SCOPE || names_outermost)
			frame->function = name_of(source, scope);
		if (at != NO_SCOPE)
			frame = source_frames__add(
				frames, place_of(unit, scope->call_file, scope->call_line));
	}
}

void dwarf_source__frames(struct dwarf_source *source, uint64_t address, bool names_outermost,
			  struct source_frames *frames)
{
	uint32_t found = code_ranges__find(&source->ranges, address);
	struct listed_unit *unit;

	if (found == NO_SCOPE)
		return;
	unit = &source->units.items[found];
	if (!unit->last_used)
		read_unit(source, unit);
	unit->last_used = ++source->clock;
	add_frames(source, &unit->index, address, names_outermost, frames);
	dwarf_image__trim(source->image);
}

struct dwarf_source *dwarf_source__create(struct elf_reader *reader, struct elf_reader *shared)
{
	struct dwarf_source *source = calloc(1, sizeof(*source));

	if (source)
		source->image = dwarf_image__create(reader, CONTENT_SOURCE_ON_DEMAND);
	if (!source || !source->image) {
		free(source);
		return NULL;
	}
	source->path = reader->path;
	if (shared)
		source->shared = dwarf_image__create(shared, CONTENT_SOURCE_AT_ONCE);
	list_units(source);
	return source;
}

void dwarf_source__destroy(struct dwarf_source *source)
{
	if (!source)
		return;
	vector__for_each (&source->units, unit)
		dwarf_unit__free(&unit->index);
	vector__free(&source->units);
	vector__free(&source->ranges);
	dwarf_image__destroy(source->image);
	dwarf_image__destroy(source->shared);
	free(source);
}

size_t dwarf_source__memory(const struct dwarf_source *source)
{
	if (!source)
		return 0;
	return dwarf_image__memory(source->image) + dwarf_image__memory(source->shared) +
	       source->units.count * UNIT_BYTES + source->ranges.count * sizeof(struct code_range) +
	       source->parsed_bytes + source->index_bytes;
}
