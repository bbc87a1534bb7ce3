#include "commands/probes/rows.h"

#include <fnmatch.h>

#include "base/log.h"
#include "base/util.h"
#include "live/probes/matching.h"

/* Disassembling this much takes a few seconds. */
#define MAX_ESTIMATED_BYTES (4 * MIB)

static int read_functions(struct rows *rows, struct binary *binary, struct row_search *search)
{
	CLEANUP(jump_targets__free) struct jump_targets jumps = jump_targets__of(binary);
	CLEANUP(imports__free) struct imports imports = imports__of(binary);
	size_t count;
	const struct symbol *symbols = symbol_table__all(binary__symbols(binary), &count);

	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		struct function_row row = { .symbol = symbol };
		bool can_be_probed = !symbol->is_ifunc && binary__is_native(binary);

		if (!symbol->name || strstr(symbol->name, ".cold") ||
		    !matching__symbol(search->pattern, symbol->name))
			continue;
		row.has_cost = can_be_probed && search->estimated_bytes < MAX_ESTIMATED_BYTES;
		if (row.has_cost) {
			row.cost =
				probe_cost__estimate(&search->conditions, &imports, &jumps, symbol);
			search->estimated_bytes += symbol->size;
		} else if (can_be_probed) {
			search->unestimated++;
		}
		if (vector__append(&rows->functions, row))
			return log__out_of_memory();
	}
	return 0;
}

static bool note_matches(const char *pattern, const struct usdt_note *note)
{
	char name[256];

	snprintf(name, sizeof(name), "%s:%s", note->provider, note->name);
	return fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, note->name, 0) == 0;
}

int rows__read(struct rows *rows, struct binary *binary, struct row_search *search)
{
	AUTO_VECTOR struct usdt_note_vector notes = { 0 };

	usdt_notes__read(binary, &notes);
	vector__for_each (&notes, note)
		if (note_matches(search->pattern, note) && vector__append(&rows->notes, *note))
			return log__out_of_memory();
	return read_functions(rows, binary, search);
}

void rows__free(struct rows *rows)
{
	vector__free(&rows->functions);
	vector__free(&rows->notes);
}
