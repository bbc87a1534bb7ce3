/*
 * Finds the function at an address. Unlike a symbol table it holds no names, which are most of a
 * large C++ library's symbols, but reads each when it is asked for. A zeroed struct is empty.
 */
#pragma once

#include "base/vector.h"
#include "symbols/elf_reader.h"

#define MAX_INDEXED_TABLES 4

struct indexed_function {
	uint64_t address;
	uint32_t name; /* in its table's strings */
	uint32_t size : 29;
	uint32_t is_unsized : 1; /* so `size` reaches to the end of its section */
	uint32_t table : 2;
};

struct function_index {
	VECTOR(struct indexed_function) functions;
	struct indexed_table {
		struct elf_reader *reader;
		GElf_Shdr strings;
	} tables[MAX_INDEXED_TABLES];
	unsigned int table_count;
};

/* Adds the functions of .symtab or .dynsym. The reader must outlast the index. */
void function_index__add(struct function_index *index, struct elf_reader *reader,
			 const char *section_name);

/* Call it before looking up. */
void function_index__sort(struct function_index *index);

/* The plainest name, for the caller to free, or NULL. `code` reads the file with the code. */
char *function_index__name(const struct function_index *index, struct elf_reader *code,
			   uint64_t address);

void function_index__free(struct function_index *index);
