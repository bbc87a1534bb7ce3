/* The table of functions that Go's runtime keeps even in a stripped binary, from Go 1.18. */
#pragma once

#include "symbols/elf_reader.h"
#include "symbols/source_frames.h"
#include "symbols/symbol_table.h"
#include "symbols/unwind_rule.h"

struct go_table;

/* NULL if there is none. The reader must outlast it. */
struct go_table *go_table__create(struct elf_reader *reader);
void go_table__destroy(struct go_table *table);

/* Fills the empty `frames`, unless the address is in no Go function. */
void go_table__frames(const struct go_table *table, uint64_t address, struct source_frames *frames);

struct unwind_rule go_table__rule(const struct go_table *table, uint64_t address);

void go_table__add_symbols(const struct go_table *table, struct symbol_table *symbols);

size_t go_table__memory(const struct go_table *table);
