/* Reads the functions and variables of one ELF file. What cannot be read is left out. */
#pragma once

#include <gelf.h>

#include "symbols/symbol_table.h"

/* What a binary's imports and definitions say about how it treats the stack. */
struct binary_traits {
	bool is_go;
	bool unwinds_or_switches_stacks;
	bool sets_signal_stack;
};

/* Adds the functions of .symtab or .dynsym, and the traits that its names show. */
void elf_symbols__add_table(Elf *elf, const char *section_name, struct symbol_table *symbols,
			    struct binary_traits *traits);

/* Adds the variables of .symtab or .dynsym. */
void elf_symbols__add_variables(Elf *elf, const char *section_name, struct symbol_table *symbols);

/* Adds nameless functions: a stripped file still has their bounds, in its unwind tables. */
void elf_symbols__add_unwind_ranges(Elf *elf, const GElf_Ehdr *elf_header,
				    struct symbol_table *symbols);

/* Adds the traits that the names of its sections show. */
void elf_symbols__add_section_traits(Elf *elf, struct binary_traits *traits);
