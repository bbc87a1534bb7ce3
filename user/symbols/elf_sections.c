#include "symbols/elf_sections.h"

#include <string.h>

Elf_Scn *elf_sections__find(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		const char *its_name;

		if (!gelf_getshdr(section, header))
			continue;
		its_name = elf_strptr(elf, names, header->sh_name);
		if (its_name && strcmp(its_name, name) == 0)
			return section;
	}
	return NULL;
}

Elf_Data *elf_sections__data(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = elf_sections__find(elf, name, header);

	return section && header->sh_type != SHT_NOBITS ? elf_getdata(section, NULL) : NULL;
}

bool elf_sections__has(Elf *elf, const char *name)
{
	GElf_Shdr header;

	return elf_sections__find(elf, name, &header);
}
