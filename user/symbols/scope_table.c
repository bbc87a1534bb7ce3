#include "symbols/scope_table.h"

#include <dwarf.h>

#include "base/util.h"
#include "symbols/by_address.h"

#define MAX_NESTING 256
#define MAX_RANGES MIB

void code_ranges__add(struct code_range_vector *ranges, Dwarf_Die *entry, uint32_t owner,
		      size_t *budget)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; *budget && (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;
	     (*budget)--)
		if (!is_discarded(start) && start < end && end - start <= UINT32_MAX)
			vector__append(ranges, (struct code_range){ start, (uint32_t)(end - start),
								    owner });
}

/* An inner scope has a later index than the ones around it. */
static int compare_ranges(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return a->start != b->start ? u64__compare(a, b)
				    : (a->owner > b->owner) - (a->owner < b->owner);
}

void code_ranges__sort(struct code_range_vector *ranges)
{
	vector__sort(ranges, compare_ranges);
}

uint32_t code_ranges__find(const struct code_range_vector *ranges, uint64_t address)
{
	for (size_t i = by_address__count_up_to(ranges, address); i-- > 0;)
		if (address - ranges->items[i].start < ranges->items[i].size)
			return ranges->items[i].owner;
	return NO_SCOPE;
}

static uint32_t number_of(Dwarf_Die *entry, unsigned int name, uint32_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) ? otherwise
									     : (uint32_t)number;
}

/* Returns the scope that the entry's children are in. */
static uint32_t add_scope(struct scope_table *table, Dwarf_Die *entry, uint32_t around,
			  size_t *budget)
{
	uint32_t index = (uint32_t)table->scopes.count;
	size_t ranges_before = table->ranges.count;
	int tag = dwarf_tag(entry);

	if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) ||
	    vector__reserve(&table->scopes, 1))
		return around;
	if (tag == DW_TAG_subprogram)
		around = NO_SCOPE;
	else if (around == NO_SCOPE)
		return NO_SCOPE;
	code_ranges__add(&table->ranges, entry, index, budget);
	/* A call with no code of its own may still have inlined ones that have. */
	if (tag == DW_TAG_subprogram && table->ranges.count == ranges_before)
		return NO_SCOPE;
	vector__append(&table->scopes,
		       (struct code_scope){ dwarf_dieoffset(entry), around,
					    number_of(entry, DW_AT_call_file, UINT32_MAX),
					    number_of(entry, DW_AT_call_line, 0) });
	return index;
}

void scope_table__read(struct scope_table *table, Dwarf_Die *top)
{
	struct {
		Dwarf_Die entry;
		uint32_t around;
	} path[MAX_NESTING] = { { .around = NO_SCOPE } };
	size_t depth = dwarf_child(top, &path[0].entry) == 0, budget = MAX_RANGES;
	const void *last = top->addr;

	/* Damaged links to siblings could lead to an entry again and again. */
	while (depth && path[depth - 1].entry.addr > last && table->scopes.count < MAX_RANGES) {
		Dwarf_Die *entry = &path[depth - 1].entry;
		uint32_t inside = add_scope(table, entry, path[depth - 1].around, &budget);

		last = entry->addr;
		if (depth < MAX_NESTING && dwarf_child(entry, &path[depth].entry) == 0) {
			path[depth++].around = inside;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth - 1].entry, &path[depth - 1].entry))
			depth--;
	}
	code_ranges__sort(&table->ranges);
}

size_t scope_table__memory(const struct scope_table *table)
{
	return table->scopes.capacity * sizeof(*table->scopes.items) +
	       table->ranges.capacity * sizeof(*table->ranges.items);
}

void scope_table__free(struct scope_table *table)
{
	vector__free(&table->scopes);
	vector__free(&table->ranges);
}
