#include "live/probes/confinement.h"

#include "base/util.h"
#include "live/probes/function_code.h"

/* This limit also rules out recursion, which could use up a thread's 64 return probes. */
#define MAX_DEPTH 8
#define MAX_FUNCTIONS 32

struct walk {
	struct binary *binary;
	struct imports *imports;
	const struct symbol *cleared[MAX_FUNCTIONS];
	size_t cleared_count;
};

static bool function_is_confined(struct walk *walk, const struct symbol *function, int depth);

static bool destination_is_confined(struct walk *walk, uint64_t address, int depth)
{
	const struct symbol *function = symbol_table__find(binary__symbols(walk->binary), address);

	for (size_t i = 0; i < walk->cleared_count; i++)
		if (walk->cleared[i] == function)
			return true;
	if (!function || depth == MAX_DEPTH || !function_is_confined(walk, function, depth + 1) ||
	    walk->cleared_count == MAX_FUNCTIONS)
		return false;
	walk->cleared[walk->cleared_count++] = function;
	return true;
}

static bool function_is_confined(struct walk *walk, const struct symbol *function, int depth)
{
	AUTO_VECTOR struct instruction_vector code = { 0 };
	bool confined = function_code__read(walk->binary, function, &code);

	for (size_t i = 0; confined && i < code.count; i++) {
		const struct instruction *at = &code.items[i];
		bool jumps_out = at->target && at->target - function->address >= function->size;

		if (walk->imports && (at->callee || at->slot || jumps_out) &&
		    imports__is_harmless(walk->imports, at))
			continue;
		if (at->kind == INSTRUCTION_CALL)
			confined = at->callee && destination_is_confined(walk, at->callee, depth);
		else if (jumps_out)
			confined = depth && destination_is_confined(walk, at->target, depth);
		else
			confined = at->kind != INSTRUCTION_INDIRECT_JUMP &&
				   at->kind != INSTRUCTION_STACK_SWITCH;
	}
	return confined;
}

bool confinement__holds(struct binary *binary, struct imports *imports,
			const struct symbol *function)
{
	return function_is_confined(&(struct walk){ .binary = binary, .imports = imports },
				    function, 0);
}
