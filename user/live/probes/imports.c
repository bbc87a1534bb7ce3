#include "live/probes/imports.h"

#include "base/util.h"
#include "live/probes/function_code.h"
#include "live/probes/harmless_functions.h"
#include "live/probes/prologue.h"
#include "symbols/dynamic_symbols.h"

#define MAX_STUB_BYTES 16

struct imports imports__of(struct binary *binary)
{
	return (struct imports){ .binary = binary };
}

static void note_slot(void *context, uint64_t slot, struct dynamic_symbol symbol)
{
	struct imports *imports = context;

	/* One that finds no room is only not trusted. */
	if (symbol.is_from_glibc && harmless_functions__include(symbol.name))
		(void)vector__append(&imports->harmless_slots, slot);
}

/* An entry of the PLT may begin with endbr64, or load its number, before it jumps. */
static uint64_t slot_of_stub(struct binary *binary, uint64_t address)
{
	AUTO_VECTOR struct instruction_vector code = { 0 };
	uint8_t bytes[MAX_STUB_BYTES];
	struct prologue lead;

	if (!function_code__read_bytes(binary, address, bytes, sizeof(bytes)))
		return 0;
	lead = prologue__measure(bytes, sizeof(bytes));
	instructions__decode(bytes + lead.length, sizeof(bytes) - lead.length,
			     address + lead.length, &code);
	return code.count && code.items[0].kind == INSTRUCTION_INDIRECT_JUMP ? code.items[0].slot
									     : 0;
}

bool imports__is_harmless(struct imports *imports, const struct instruction *instruction)
{
	uint64_t destination = instruction->callee ?: instruction->target;
	uint64_t slot =
		destination ? slot_of_stub(imports->binary, destination) : instruction->slot;

	if (!slot)
		return false;
	if (!imports->is_read)
		dynamic_symbols__visit_slots(imports->binary->elf, note_slot, imports);
	imports->is_read = true;
	vector__for_each (&imports->harmless_slots, harmless)
		if (*harmless == slot)
			return true;
	return false;
}

static bool is_replacement(struct dynamic_symbol symbol)
{
	return !symbol.is_from_glibc && harmless_functions__include(symbol.name);
}

bool imports__are_replaced_by(struct binary *program)
{
	return dynamic_symbols__any(program->elf, is_replacement);
}

void imports__free(struct imports *imports)
{
	vector__free(&imports->harmless_slots);
}
