#include "commands/probes/print.h"

#include <inttypes.h>

#include "base/text.h"
#include "live/probes/registers.h"
#include "symbols/demangle.h"

static const char *const costs_by_steps[] = { "low", "medium", "high" };

static const char *const method_names[] = {
	[BY_ENTRY_ONLY] = "none",
	[BY_EXIT_INSTRUCTIONS] = "instructions",
	[BY_RETURN_PROBE] = "uretprobe",
};

static const char *kind_of(const struct function_row *row)
{
	return row->symbol->is_ifunc ? "ifunc" : "function";
}

static void print_row(const char *kind, uint64_t address, const char *cost, const char *name)
{
	printf("  %-8s  %#10" PRIx64 "  %-11s  ", kind, address, cost);
	text__print(stdout, name, 0);
	putchar('\n');
}

void rows__print_text(const struct rows *rows, const char *path)
{
	text__print(stdout, path, 0);
	puts(":");
	vector__for_each (&rows->functions, row) {
		AUTO_FREE char *plain = demangle(row->symbol->name, true);
		char cost[16];

		snprintf(cost, sizeof(cost), "cost=%s",
			 row->has_cost ? costs_by_steps[row->cost.steps] : "?");
		print_row(kind_of(row), row->symbol->address, row->symbol->is_ifunc ? "-" : cost,
			  plain ? plain : row->symbol->name);
	}
	vector__for_each (&rows->notes, note) {
		unsigned int arguments = registers__count_usdt_args(note->arguments);
		char name[300];

		snprintf(name, sizeof(name), "%s:%s (%u argument%s)", note->provider, note->name,
			 arguments, arguments == 1 ? "" : "s");
		print_row("usdt", note->address, "-", name);
	}
}

static void write_function(struct json *json, const struct function_row *row)
{
	AUTO_FREE char *plain = demangle(row->symbol->name, true);

	json__object(json, NULL);
	json__text(json, "kind", kind_of(row));
	json__text(json, "name", plain ? plain : row->symbol->name);
	json__text(json, "symbol", row->symbol->name);
	json__integer(json, "address", row->symbol->address);
	json__text(json, "cost", row->has_cost ? costs_by_steps[row->cost.steps] : NULL);
	if (row->has_cost) {
		json__integer(json, "entry_address", row->cost.entry);
		json__text(json, "returns", method_names[row->cost.method]);
	}
	json__end_object(json);
}

void rows__write_json(const struct rows *rows, const char *path, struct json *json)
{
	json__object(json, NULL);
	json__text(json, "path", path);
	json__array(json, "functions");
	vector__for_each (&rows->functions, row)
		write_function(json, row);
	json__end_array(json);
	json__array(json, "usdt");
	vector__for_each (&rows->notes, note) {
		json__object(json, NULL);
		json__text(json, "provider", note->provider);
		json__text(json, "name", note->name);
		json__integer(json, "address", note->address);
		json__integer(json, "arguments", registers__count_usdt_args(note->arguments));
		json__end_object(json);
	}
	json__end_array(json);
	json__end_object(json);
}
