#include "live/probes/late_entry.h"

#include "base/util.h"
#include "live/probes/exits.h"
#include "live/probes/function_code.h"
#include "live/probes/prologue.h"
#include "symbols/clone_name.h"

/*
 * Go's entry is past its stack check already. A cold fragment is entered at many places, by way of
 * its function's tables, and code with no name may be one.
 */
static bool has_one_way_in(struct binary *binary, const struct symbol *function)
{
	return !binary__traits(binary).is_go && function->name &&
	       !clone_name__parse(function->name).is_cold;
}

static struct prologue prologue_of(struct binary *binary, const struct symbol *function)
{
	uint8_t code[MAX_PROLOGUE_BYTES];
	size_t size = MIN(function->size, sizeof(code));

	if (!function_code__read_bytes(binary, function->address, code, size))
		return (struct prologue){ 0 };
	return prologue__measure(code, size);
}

static bool suits_a_probe(const struct probe_conditions *conditions, struct binary *binary,
			  const struct symbol *function, uint64_t address)
{
	const struct symbol *holder = symbol_table__find(binary__symbols(binary), address);
	struct instruction site;

	/* A function that starts in between could be called through a pointer. */
	if (!holder || holder->address != function->address ||
	    !function_code__instruction_at(binary, address, &site) || !site.is_emulated)
		return false;
	/* A sample early in the trap finds the program counter a byte on, as if a push had run. */
	if (conditions->samples_stacks && site.size == 1)
		return false;
	/* Many kernels emulate a call without pushing on the shadow stack, so its return faults. */
	return site.kind != INSTRUCTION_CALL || !conditions->may_have_shadow_stacks;
}

/* A computed jump could land anywhere in the function, and a probed exit needs its own time. */
static bool flow_allows(struct binary *binary, const struct symbol *function,
			enum probe_method method, uint64_t address)
{
	struct function_shape shape = { 0 };
	bool allows = exits__find(binary, function, &shape) && !shape.computes_jumps;

	vector__for_each (&shape.exits, exit)
		allows &= method != BY_EXIT_INSTRUCTIONS || exit->address != address;
	vector__free(&shape.exits);
	return allows;
}

struct late_entry late_entry__find(const struct probe_conditions *conditions,
				   struct jump_targets *jumps, const struct symbol *function,
				   enum probe_method method, uint64_t recorded_registers)
{
	struct binary *binary = jumps->binary;
	struct prologue prologue = prologue_of(binary, function);
	uint64_t address = function->address + prologue.length;
	struct late_entry none = { 0 };

	if (!prologue.length || (prologue.written_registers & recorded_registers))
		return none;
	/* A return probe replaces whatever is on top of the stack. */
	if (method == BY_RETURN_PROBE && prologue.frame_size)
		return none;
	if (!has_one_way_in(binary, function) ||
	    !suits_a_probe(conditions, binary, function, address) ||
	    !flow_allows(binary, function, method, address) ||
	    jump_targets__any_within(jumps, function->address + 1, address))
		return none;
	return (struct late_entry){ prologue.length, prologue.frame_size };
}
