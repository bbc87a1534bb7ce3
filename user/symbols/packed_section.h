/* A section that may be compressed, as DWARF's often are. */
#pragma once

#include "symbols/elf_reader.h"

struct packed_section {
	uint64_t offset, stored_size; /* in the file */
	uint64_t size;		      /* once unpacked */
	uint32_t compression;	      /* as in Elf64_Chdr, or 0 */
};

/* Also finds .debug_NAME as the older .zdebug_NAME. Only for 64-bit files. */
bool packed_section__find(struct elf_reader *reader, const char *name,
			  struct packed_section *section);

/* Whether all `size` bytes came. */
bool packed_section__unpack(struct elf_reader *reader, const struct packed_section *section,
			    uint8_t *bytes);
