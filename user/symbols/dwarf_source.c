#include "symbols/dwarf_source.h"

#include "base/log.h"
#include "base/util.h"
#include "symbols/dwarf_name.h"
#include "symbols/line_table.h"
#include "symbols/scope_table.h"

#define MAX_UNITS (128 * KIB)
#define MAX_UNIT_RANGES (2 * MIB)
#define MAX_INDEX_BYTES (64 * MIB)
/* Roughly what libdw keeps for a unit that it has only met. */
#define UNIT_BYTES KIB
#define MAX_PARSED_BYTES (2 * MIB)

struct listed_unit {
	Dwarf_Off start, top, end;
	uint64_t last_used; /* 0 while it is unread */
	struct scope_table scopes;
	struct line_table lines;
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

static size_t index_bytes_of(const struct listed_unit *unit)
{
	return scope_table__memory(&unit->scopes) + line_table__memory(&unit->lines);
}

static void drop_index(struct dwarf_source *source, struct listed_unit *unit)
{
	source->index_bytes -= index_bytes_of(unit);
	scope_table__free(&unit->scopes);
	line_table__free(&unit->lines);
	unit->last_used = 0;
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
		drop_index(source, oldest);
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
	int error = -E2BIG;
	Dwarf_Die top;

	drop_oldest_indexes(source);
	if (size <= MAX_UNIT_BYTES) {
		if (!fill(source, unit->start, size) ||
		    !dwarf_offdie(dwarf_of(source), unit->top, &top))
			return;
		scope_table__read(&unit->scopes, &top);
		error = line_table__read(&unit->lines, source->image, &top);
	}
	if (error)
		warn_of_large_unit(source);
	source->index_bytes += index_bytes_of(unit);
	/* libdw keeps the unit's abbreviations and files. */
	source->parsed_bytes += 2 * arena__size(&unit->lines.texts) + UNIT_BYTES;
	restart_if_grown(source);
}

static char *name_of(struct dwarf_source *source, const struct code_scope *scope)
{
	Dwarf_Die entry;

	return dwarf_offdie(dwarf_of(source), scope->entry, &entry)
		       ? dwarf_name__of(source->image, entry)
		       : NULL;
}

static void add_frames(struct dwarf_source *source, const struct listed_unit *unit,
		       uint64_t address, bool names_outermost, struct source_frames *frames)
{
	struct source_frame *frame =
		source_frames__add(frames, line_table__place_at(&unit->lines, address));

	for (uint32_t at = code_ranges__find(&unit->scopes.ranges, address);
	     at < unit->scopes.scopes.count;) {
		const struct code_scope *scope = &unit->scopes.scopes.items[at];

		at = scope->caller;
		if (at != NO_SCOPE || names_outermost)
			frame->function = name_of(source, scope);
		if (at != NO_SCOPE)
			frame = source_frames__add(frames,
						   line_table__place(&unit->lines, scope->call_file,
								     scope->call_line));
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
	add_frames(source, unit, address, names_outermost, frames);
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
		drop_index(source, unit);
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
