#include "symbols/dynamic_symbols.h"

#include "base/text.h"
#include "base/util.h"
#include "symbols/elf_sections.h"

#define MAX_VERSIONS 256

struct tables {
	Elf *elf;
	GElf_Shdr header;
	Elf_Data *symbols, *versions;
	bool is_glibc_version[MAX_VERSIONS];
};

static void note_versions(struct tables *tables, Elf_Data *needs, size_t strings, size_t at)
{
	GElf_Vernaux version = { .vna_next = 1 };

	for (; version.vna_next && at < needs->d_size && gelf_getvernaux(needs, (int)at, &version);
	     at += version.vna_next) {
		const char *name = elf_strptr(tables->elf, strings, version.vna_name);

		if (name && version.vna_other < MAX_VERSIONS)
			tables->is_glibc_version[version.vna_other] =
				text__starts_with(name, "GLIBC_");
	}
}

static struct tables read_tables(Elf *elf)
{
	struct tables tables = { .elf = elf };
	GElf_Verneed file = { .vn_next = 1 };
	GElf_Shdr header;
	Elf_Data *needs;

	tables.symbols = elf_sections__data(elf, ".dynsym", &tables.header);
	tables.versions = elf_sections__data(elf, ".gnu.version", &header);
	needs = elf_sections__data(elf, ".gnu.version_r", &header);
	for (size_t at = 0;
	     needs && file.vn_next && at < needs->d_size && gelf_getverneed(needs, (int)at, &file);
	     at += file.vn_next)
		note_versions(&tables, needs, header.sh_link, at + file.vn_aux);
	return tables;
}

static bool read_symbol(const struct tables *tables, int index, struct dynamic_symbol *symbol)
{
	GElf_Versym version;
	GElf_Sym entry;

	if (!tables->symbols || !gelf_getsym(tables->symbols, index, &entry))
		return false;
	symbol->name = elf_strptr(tables->elf, tables->header.sh_link, entry.st_name) ?: "";
	symbol->is_from_glibc = entry.st_shndx == SHN_UNDEF && tables->versions &&
				gelf_getversym(tables->versions, index, &version) &&
				version < MAX_VERSIONS && tables->is_glibc_version[version];
	return true;
}

bool dynamic_symbols__any(Elf *elf, bool (*holds)(struct dynamic_symbol symbol))
{
	struct tables tables = read_tables(elf);
	struct dynamic_symbol symbol;

	for (int i = 0; read_symbol(&tables, i, &symbol); i++)
		if (holds(symbol))
			return true;
	return false;
}

void dynamic_symbols__visit_slots(Elf *elf,
				  void (*visit)(void *context, uint64_t slot,
						struct dynamic_symbol symbol),
				  void *context)
{
	static const char *const sections[] = { ".rela.plt", ".rela.dyn" };
	struct tables tables = read_tables(elf);

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		GElf_Shdr header;
		Elf_Data *data = elf_sections__data(elf, sections[i], &header);
		GElf_Rela entry;

		for (int at = 0; data && gelf_getrela(data, at, &entry); at++) {
			uint32_t type = GELF_R_TYPE(entry.r_info);
			struct dynamic_symbol symbol;

			if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
			    read_symbol(&tables, (int)GELF_R_SYM(entry.r_info), &symbol))
				visit(context, entry.r_offset, symbol);
		}
	}
}
