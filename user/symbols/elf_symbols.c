#include "symbols/elf_symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/idmap.h"
#include "base/text.h"
#include "base/util.h"
#include "symbols/elf_sections.h"

#define USUAL_FDE_ENCODING (DW_EH_PE_pcrel | DW_EH_PE_sdata4)

static bool moves_the_stack(const char *name)
{
	static const char *const telltales[] = {
		"__gxx_personality_v0", "__cxa_throw",
		"rust_eh_personality",	"_Unwind_RaiseException",
		"swapcontext",		"setcontext",
		"makecontext",		"jump_fcontext",
	};

	for (size_t i = 0; i < ARRAY_SIZE(telltales); i++)
		if (text__starts_with(name, telltales[i]))
			return true;
	return false;
}

void elf_symbols__add_table(Elf *elf, const char *section_name, struct symbol_table *symbols,
			    struct binary_traits *traits)
{
	GElf_Shdr header;
	Elf_Data *data = elf_sections__data(elf, section_name, &header);
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
		int type = GELF_ST_TYPE(entry.st_info);
		struct symbol symbol = { .address = entry.st_value,
					 .size = entry.st_size,
					 .name = name,
					 .is_ifunc = type == STT_GNU_IFUNC };

		if (!name || !*name)
			continue;
		traits->unwinds_or_switches_stacks |= moves_the_stack(name);
		traits->sets_signal_stack |= text__starts_with(name, "sigaltstack");
		if ((type == STT_FUNC || type == STT_GNU_IFUNC) && entry.st_shndx != SHN_UNDEF &&
		    entry.st_value)
			symbol_table__add(symbols, symbol, strcspn(name, "@"));
	}
}

void elf_symbols__add_variables(Elf *elf, const char *section_name, struct symbol_table *symbols)
{
	GElf_Shdr header;
	Elf_Data *data = elf_sections__data(elf, section_name, &header);
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = { .address = entry.st_value, .size = entry.st_size };

		if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx == SHN_UNDEF ||
		    !entry.st_size)
			continue;
		symbol.name = elf_strptr(elf, header.sh_link, entry.st_name);
		if (symbol.name && *symbol.name)
			symbol_table__add(symbols, symbol, strcspn(symbol.name, "@"));
	}
}

static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	const char *letters = cie->augmentation;

	return (strcmp(letters, "zR") == 0 || strcmp(letters, "zPLR") == 0) &&
	       cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] == USUAL_FDE_ENCODING;
}

void elf_symbols__add_unwind_ranges(Elf *elf, const GElf_Ehdr *elf_header,
				    struct symbol_table *symbols)
{
	GElf_Shdr header, text;
	Elf_Data *data = elf_sections__data(elf, ".eh_frame", &header);
	struct idmap usual_cies = { 0 };
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!data || !elf_sections__find(elf, ".text", &text))
		return;
	for (Dwarf_Off at = 0;
	     dwarf_next_cfi(elf_header->e_ident, data, true, at, &next, &entry) == 0; at = next) {
		struct symbol range = { 0 };
		struct {
			int32_t start; /* from this field */
			uint32_t size;
		} fields;

		if (dwarf_cfi_cie_p(&entry)) {
			if (has_usual_encoding(&entry.cie))
				idmap__put(&usual_cies, at, data);
			continue;
		}
		if (!idmap__get(&usual_cies, entry.fde.CIE_pointer) ||
		    entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof(fields))
			continue;
		memcpy(&fields, entry.fde.start, sizeof(fields));
		range.address = header.sh_addr +
				(uint64_t)(entry.fde.start - (uint8_t *)data->d_buf + fields.start);
		range.size = fields.size;
		if (range.size && range.address - text.sh_addr < text.sh_size)
			symbol_table__add(symbols, range, 0);
	}
	idmap__clear(&usual_cies, NULL);
}

void elf_symbols__add_section_traits(Elf *elf, struct binary_traits *traits)
{
	traits->is_go =
		elf_sections__has(elf, ".go.buildinfo") || elf_sections__has(elf, ".gopclntab");
	if (traits->is_go || elf_sections__has(elf, ".gcc_except_table"))
		traits->unwinds_or_switches_stacks = true;
}
