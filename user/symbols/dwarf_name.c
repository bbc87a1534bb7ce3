#include "symbols/dwarf_name.h"

#include <dwarf.h>
#include <string.h>

#include "base/util.h"
#include "symbols/frame_name.h"

#define MAX_REFERENCES 8
#define MAX_NESTING 32

static const char *text_of(struct dwarf_image *image, Dwarf_Die *entry, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_image__fill_text(image, dwarf_formstring(dwarf_attr(entry, name, &attribute)));
}

static const char *symbol_of(struct dwarf_image *image, Dwarf_Die *entry)
{
	const char *symbol = text_of(image, entry, DW_AT_linkage_name);

	return symbol ? symbol : text_of(image, entry, DW_AT_MIPS_linkage_name);
}

/* An entry's texts may be found through its unit's top entry. */
static bool fill_entry(struct dwarf_image *image, Dwarf_Die *entry, Dwarf_Die *top)
{
	return dwarf_diecu(entry, top, NULL, NULL) &&
	       dwarf_image__fill(image, top->addr, ENTRY_BYTES) &&
	       dwarf_image__fill(image, entry->addr, ENTRY_BYTES);
}

/* Moves to the last child that begins by `place`. */
static bool descend_towards(Dwarf_Die *entry, const void *place)
{
	Dwarf_Die child, next;

	if (dwarf_child(entry, &child) || child.addr > place)
		return false;
	while (dwarf_siblingof(&child, &next) == 0 && next.addr <= place)
		child = next;
	*entry = child;
	return true;
}

static void print_scope(struct dwarf_image *image, Dwarf_Die *scope, FILE *out)
{
	const char *name = text_of(image, scope, DW_AT_name);
	int tag = dwarf_tag(scope);

	if (!name && tag == DW_TAG_namespace)
		name = "(anonymous namespace)";
	if (name && tag != DW_TAG_lexical_block)
		fprintf(out, "%s::", name);
}

/* gcc gives no symbol for what is private to a C++ file. Entries have no link to their parent. */
static char *qualify(struct dwarf_image *image, Dwarf_Die *entry, Dwarf_Die scope, const char *name)
{
	size_t distance = (size_t)((char *)entry->addr - (char *)scope.addr), size;
	char *text = NULL;
	FILE *out;

	if (distance > MAX_UNIT_BYTES || !dwarf_image__fill(image, scope.addr, distance))
		return strdup(name);
	out = open_memstream(&text, &size);
	if (!out)
		return NULL;
	for (int depth = 0; depth < MAX_NESTING && descend_towards(&scope, entry->addr) &&
			    scope.addr != entry->addr;
	     depth++)
		print_scope(image, &scope, out);
	fputs(name, out);
	fclose(out);
	return text;
}

static bool is_c(Dwarf_Die *top)
{
	int language = dwarf_srclang(top);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static bool follow(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;

	return (dwarf_attr(entry, DW_AT_abstract_origin, &attribute) ||
		dwarf_attr(entry, DW_AT_specification, &attribute)) &&
	       dwarf_formref_die(&attribute, entry);
}

char *dwarf_name__of(struct dwarf_image *image, Dwarf_Die entry)
{
	Dwarf_Die top, named = entry, named_top = entry;
	const char *name = NULL;

	for (int i = 0; i < MAX_REFERENCES && fill_entry(image, &entry, &top); i++) {
		const char *symbol = symbol_of(image, &entry);
		const char *own_name = text_of(image, &entry, DW_AT_name);

		/* In C a symbol differs from the name only by tricks, as in glibc's __GI_ ones. */
		if (symbol && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R'))
			return frame_name__of_symbol(symbol);
		if (own_name) {
			name = own_name;
			named = entry;
			named_top = top;
		}
		if (!follow(&entry))
			break;
	}
	if (!name)
		return NULL;
	return is_c(&named_top) ? strdup(name) : qualify(image, &named, named_top, name);
}
