#include "live/probes/cost.h"

#include "live/probes/function_code.h"

static bool steps_at_an_exit(const struct function_shape *shape, uint64_t entry)
{
	vector__for_each (&shape->exits, exit)
		if (!exit->is_emulated && exit->address != entry)
			return true;
	return false;
}

struct probe_cost probe_cost__estimate(const struct probe_conditions *conditions,
				       struct imports *imports, struct jump_targets *jumps,
				       const struct symbol *function)
{
	struct function_shape shape = { 0 };
	bool understood = exits__find(jumps->binary, function, &shape);
	struct probe_cost cost = {
		.method = probe_method__choose(conditions, imports, function,
					       understood ? &shape : NULL),
		.entry = shape.entry,
	};
	struct instruction entry;

	cost.entry += late_entry__find(conditions, jumps, function, cost.method, 0).distance;
	if (!function_code__instruction_at(jumps->binary, cost.entry, &entry) || !entry.is_emulated)
		cost.steps++;
	if (cost.method == BY_EXIT_INSTRUCTIONS && steps_at_an_exit(&shape, cost.entry))
		cost.steps++;
	vector__free(&shape.exits);
	return cost;
}
