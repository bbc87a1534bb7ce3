/* Finds the sections of an ELF file by name. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

/* NULL if there is none. */
Elf_Scn *elf_sections__find(Elf *elf, const char *name, GElf_Shdr *header);

/* NULL if there is none, or if it takes no room in the file. */
Elf_Data *elf_sections__data(Elf *elf, const char *name, GElf_Shdr *header);

bool elf_sections__has(Elf *elf, const char *name);
