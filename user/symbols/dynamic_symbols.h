/* The names that the loader binds in an ELF file. What cannot be read is left out. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

struct dynamic_symbol {
	const char *name;
	bool is_from_glibc; /* an import, which the linker found there and in no earlier library */
};

bool dynamic_symbols__any(Elf *elf, bool (*holds)(struct dynamic_symbol symbol));

/* Visits each slot of an x86-64 GOT that the loader fills by name, with the slot's address. */
void dynamic_symbols__visit_slots(Elf *elf,
				  void (*visit)(void *context, uint64_t slot,
						struct dynamic_symbol symbol),
				  void *context);
