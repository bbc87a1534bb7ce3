#include "live/probes/exits.h"

#include "base/util.h"
#include "live/probes/function_code.h"

#define MAX_FOLLOWED 16
#define GO_PROLOGUE_LENGTH 6

struct search {
	struct binary *binary;
	struct function_shape *shape;
	const struct symbol *functions[MAX_FOLLOWED];
	size_t function_count;
};

/* Returns whether the code at `target` is, or will be, searched. */
static bool follow(struct search *search, uint64_t target)
{
	AUTO_VECTOR struct instruction_vector code = { 0 };
	const struct symbol *function = symbol_table__find(binary__symbols(search->binary), target);

	for (size_t i = 0; function && i < search->function_count; i++)
		if (search->functions[i]->address == function->address)
			return true;
	if (!function || search->function_count == MAX_FOLLOWED ||
	    !function_code__read(search->binary, function, &code)) {
		/* The PLT has no symbols of its own, or none with a size. */
		search->shape->computes_jumps |= function && function->size;
		return false;
	}
	search->functions[search->function_count++] = function;
	return true;
}

static bool note_instruction(struct search *search, const struct instruction *instruction)
{
	struct function_shape *shape = search->shape;
	struct function_exit exit = { instruction->address, instruction->kind != INSTRUCTION_RETURN,
				      instruction->is_emulated };

	shape->computes_jumps |=
		instruction->kind == INSTRUCTION_TABLE_JUMP ||
		(instruction->kind == INSTRUCTION_INDIRECT_JUMP && !instruction->slot);
	if (instruction->kind == INSTRUCTION_OTHER || instruction->kind == INSTRUCTION_CALL ||
	    instruction->kind == INSTRUCTION_TABLE_JUMP ||
	    instruction->kind == INSTRUCTION_STACK_SWITCH)
		return true;
	shape->reenters |= instruction->target == shape->entry;
	if (instruction->target &&
	    (follow(search, instruction->target) || instruction->kind != INSTRUCTION_JUMP))
		return true;
	shape->jumps_to_other_file |= instruction->kind == INSTRUCTION_JUMP;
	shape->jumps_through_pointer |= instruction->kind == INSTRUCTION_INDIRECT_JUMP;
	return vector__append(&shape->exits, exit) == 0;
}

/* A Go function starts again after growing its stack, so the call begins past that check. */
static void skip_go_prologue(const struct instruction_vector *code, struct function_shape *shape)
{
	const struct instruction *instructions = code->items;
	size_t count = code->count;
	bool starts_again = false;

	for (size_t i = 0; i < count; i++)
		starts_again |= instructions[i].target == shape->entry;
	for (size_t i = 0; starts_again && i < GO_PROLOGUE_LENGTH && i + 1 < count; i++) {
		if (instructions[i].kind == INSTRUCTION_STACK_CHECK_BRANCH) {
			shape->entry = instructions[i + 1].address;
			return;
		}
	}
}

bool exits__find(struct binary *binary, const struct symbol *function, struct function_shape *shape)
{
	struct search search = {
		.binary = binary, .shape = shape, .functions = { function }, .function_count = 1
	};

	shape->entry = function->address;
	for (size_t i = 0; i < search.function_count; i++) {
		AUTO_VECTOR struct instruction_vector code = { 0 };

		if (!function_code__read(binary, search.functions[i], &code))
			return false;
		if (i == 0 && binary__traits(binary).is_go)
			skip_go_prologue(&code, shape);
		vector__for_each (&code, instruction)
			if (!note_instruction(&search, instruction))
				return false;
	}
	return true;
}
