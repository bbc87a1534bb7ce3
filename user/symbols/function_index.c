#include "symbols/function_index.h"

#include <string.h>

#include "base/util.h"
#include "symbols/by_address.h"
#include "symbols/eh_frame.h"
#include "symbols/symbol_table.h"

#define MAX_FUNCTIONS (4 * MIB)
#define MAX_SIZE ((1U << 29) - 1)
#define SYMBOLS_PER_READ 2048
/* A linker may fold thousands of equal functions into one. */
#define MAX_ALIASES 32

static Elf64_Sym symbol_at(const uint8_t *bytes, size_t entry_size)
{
	Elf64_Sym wide;
	Elf32_Sym narrow;

	if (entry_size == sizeof(wide))
		return *(Elf64_Sym *)memcpy(&wide, bytes, sizeof(wide));
	memcpy(&narrow, bytes, sizeof(narrow));
	return (Elf64_Sym){ narrow.st_name,  narrow.st_info,  narrow.st_other,
			    narrow.st_shndx, narrow.st_value, narrow.st_size };
}

static uint64_t rest_of_section(Elf *elf, const Elf64_Sym *symbol)
{
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    symbol->st_value - section.sh_addr >= section.sh_size)
		return 0;
	return section.sh_addr + section.sh_size - symbol->st_value;
}

static void add_symbol(struct function_index *index, Elf *elf, const Elf64_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	uint64_t size;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol->st_shndx == SHN_UNDEF ||
	    !symbol->st_value || !symbol->st_name)
		return;
	size = symbol->st_size ? symbol->st_size : rest_of_section(elf, symbol);
	vector__append(&index->functions,
		       (struct indexed_function){ symbol->st_value, symbol->st_name,
						  MIN(size, MAX_SIZE), !symbol->st_size,
						  index->table_count });
}

void function_index__add(struct function_index *index, struct elf_reader *reader,
			 const char *section_name)
{
	size_t entry_size =
		gelf_getclass(reader->elf) == ELFCLASS64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	uint8_t block[SYMBOLS_PER_READ * sizeof(Elf64_Sym)];
	GElf_Shdr header, strings;

	if (index->table_count == MAX_INDEXED_TABLES ||
	    !elf_reader__find(reader, section_name, &header) ||
	    !gelf_getshdr(elf_getscn(reader->elf, header.sh_link), &strings) ||
	    !elf_reader__holds(reader, &strings))
		return;
	for (uint64_t at = 0, size; at < header.sh_size && index->functions.count < MAX_FUNCTIONS;
	     at += size) {
		size = MIN(header.sh_size - at, SYMBOLS_PER_READ * entry_size);
		if (!elf_reader__read(reader, header.sh_offset + at, block, size))
			break;
		for (size_t i = 0; i + entry_size <= size; i += entry_size) {
			Elf64_Sym symbol = symbol_at(block + i, entry_size);

			add_symbol(index, reader->elf, &symbol);
		}
	}
	index->tables[index->table_count++] = (struct indexed_table){ reader, strings };
}

void function_index__sort(struct function_index *index)
{
	by_address__sort(&index->functions);
}

/* One of unknown size takes that of an alias, or else reaches to the next function. */
static bool holds(const struct indexed_function *aliases, size_t count, struct elf_reader *code,
		  uint64_t address)
{
	uint64_t inside = address - aliases->address, size = 0;

	for (size_t i = 0; i < count; i++)
		if (!aliases[i].is_unsized)
			size = MAX(size, aliases[i].size);
	if (size)
		return inside < size;
	return inside < aliases->size &&
	       eh_frame__function_start(code, address) <= aliases->address;
}

static char *plainest_name(const struct function_index *index,
			   const struct indexed_function *aliases, size_t count)
{
	char *best = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct indexed_table *table = &index->tables[aliases[i].table];
		char *name = elf_reader__text(table->reader, &table->strings, aliases[i].name);

		if (name)
			name[strcspn(name, "@")] = '\0';
		if (name && *name && (!best || symbol_table__compare_names(name, best) < 0)) {
			free(best);
			best = name;
		} else {
			free(name);
		}
	}
	return best;
}

char *function_index__name(const struct function_index *index, struct elf_reader *code,
			   uint64_t address)
{
	const struct indexed_function *all = index->functions.items;
	size_t end = by_address__count_up_to(&index->functions, address), first = end;

	while (first && end - first < MAX_ALIASES && all[first - 1].address == all[end - 1].address)
		first--;
	if (first == end || !holds(&all[first], end - first, code, address))
		return NULL;
	return plainest_name(index, &all[first], end - first);
}

void function_index__free(struct function_index *index)
{
	vector__free(&index->functions);
	index->table_count = 0;
}
