/* Aligned columns for a terminal. Any text is safe in a cell. */
#pragma once

#include "base/arena.h"
#include "base/log.h"
#include "base/vector.h"

#define MAX_COLUMNS 16

struct table {
	const char *title;
	size_t columns;
	bool is_left[MAX_COLUMNS], is_hidden[MAX_COLUMNS], is_uncut[MAX_COLUMNS];
	VECTOR(const char *) cells; /* row by row, the headings first */
	struct arena texts;
};

/* `headings` are separated by |, and one that starts with < is aligned left. One that starts
 * with ? is shown only if some cell of it is not NULL. Long cells are cut, unless * follows those.
 */
struct table table__start(const char *title, const char *headings);

PRINTF_LIKE(2) void table__cell(struct table *table, const char *format, ...);
void table__text(struct table *table, const char *text);
/* As program__command_line gives it, or NULL. */
void table__command_line(struct table *table, const char *cmdline);
void table__time(struct table *table, uint64_t ns);
void table__count(struct table *table, uint64_t count);
void table__size(struct table *table, uint64_t bytes);

/* Prints it if it has rows, and frees it. If `total_rows` is more, the title says "N of M". */
void table__finish(struct table *table, uint64_t total_rows);
