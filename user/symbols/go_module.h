/* Finds what Go's runtime knows of its own binary: the runtime's moduledata. */
#pragma once

#include "symbols/elf_reader.h"

#define GO_1_18_MAGIC 0xfffffff0U
#define GO_1_20_MAGIC 0xfffffff1U

/* The start of the table of functions. The last five are offsets from there. */
struct go_table_head {
	uint32_t magic;
	uint8_t padding[2], instruction_size, pointer_size;
	uint64_t function_count, file_count;
	uint64_t unused; /* the start of the code, but only in some binaries */
	uint64_t names, units, files, values, functions;
};

struct go_module {
	struct go_table_head head;
	GElf_Shdr table;	/* its offset and size */
	uint64_t code;		/* the address from which functions are counted */
	uint64_t function_data; /* the offset in the file from which their data is, or 0 */
};

bool go_module__find(struct elf_reader *reader, struct go_module *module);
