/* A compilation unit's files and lines. A zeroed struct is empty. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "symbols/dwarf_image.h"
#include "symbols/source_frames.h"

/* It holds up to the next row's address. */
struct line_row {
	uint64_t address;
	uint32_t file, line; /* the line is 0 where there is none */
};

struct line_table {
	VECTOR(struct line_row) rows;
	VECTOR(const char *) files;
	struct arena texts;
};

/* Takes what can be read. Gives 0, or -E2BIG and no rows. */
int line_table__read(struct line_table *table, struct dwarf_image *image, Dwarf_Die *top);

/* These give a frame with no function. Its file, if it has one, is for the caller to free. */
struct source_frame line_table__place(const struct line_table *table, uint32_t file, uint32_t line);
struct source_frame line_table__place_at(const struct line_table *table, uint64_t address);

size_t line_table__memory(const struct line_table *table);
void line_table__free(struct line_table *table);
