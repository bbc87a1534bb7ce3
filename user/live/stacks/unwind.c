#include "live/stacks/unwind.h"

#include <dwarf.h>
#include <string.h>

#include "base/util.h"

/* DWARF's numbers for the registers that a stack's record holds. */
#if defined(__x86_64__)
enum {
	SP = 7,
	FP = 6,
	EXTRA = 3,
	RETURN_ADDRESS = 16,
	PC = 16,
	REGISTER_COUNT = 17
};
#define ADDRESS_MASK UINT64_MAX
#elif defined(__aarch64__)
enum {
	SP = 31,
	FP = 29,
	EXTRA = 30,
	RETURN_ADDRESS = 30,
	PC = 32,
	REGISTER_COUNT = 33
};
#define ADDRESS_MASK ((1ULL << 48) - 1)
#endif

#define EXPRESSION_DEPTH 8

struct cursor {
	const struct record_stack *stack;
	uint64_t registers[REGISTER_COUNT];
	uint64_t frame_address;
	/* So pc is an instruction that was about to run, not a return address. */
	bool was_interrupted;
};

static bool read_word(const struct cursor *cursor, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - cursor->stack->sp;

	if (offset >= cursor->stack->user_size || cursor->stack->user_size - offset < sizeof(*word))
		return false;
	memcpy(word, cursor->stack->user + offset, sizeof(*word));
	return true;
}

static uint64_t register_offset(const Dwarf_Op *op)
{
	if (op->atom == DW_OP_regx)
		return 0;
	return op->atom == DW_OP_bregx ? op->number2 : op->number;
}

static bool operand(const struct cursor *cursor, const Dwarf_Op *op, uint64_t *value)
{
	uint64_t number = op->atom == DW_OP_bregx || op->atom == DW_OP_regx
				  ? op->number
				  : (uint64_t)op->atom - DW_OP_breg0;

	if (op->atom == DW_OP_call_frame_cfa)
		*value = cursor->frame_address;
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else if (number < REGISTER_COUNT)
		*value = cursor->registers[number] + register_offset(op);
	else
		return false;
	return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right & 63;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* The operations that compilers, PLTs and signal frames use. */
static bool evaluate(const struct cursor *cursor, const Dwarf_Op *ops, size_t count,
		     uint64_t *result)
{
	uint64_t stack[EXPRESSION_DEPTH];
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + count && op->atom != DW_OP_stack_value; op++) {
		if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if (depth && op->atom == DW_OP_deref &&
			 read_word(cursor, stack[depth - 1], &stack[depth - 1]))
			continue;
		else if (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (depth == EXPRESSION_DEPTH || !operand(cursor, op, &stack[depth++]))
			return false;
	}
	if (depth)
		*result = stack[depth - 1];
	return depth;
}

/* A register whose rule is "unchanged", or whose saved copy is out of reach, is left as it is. */
static bool restore(const struct cursor *cursor, Dwarf_Frame *frame, int number, uint64_t *value)
{
	Dwarf_Op space[3], *ops;
	uint64_t place;
	size_t count;

	if (dwarf_frame_register(frame, number, space, &ops, &count))
		return false;
	if (!count)
		return !ops;
	if (!evaluate(cursor, ops, count, &place))
		return false;
	if (ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx)
		return read_word(cursor, place, value);
	*value = place;
	return true;
}

static bool step_by_table(struct cursor *cursor, Dwarf_Frame *frame)
{
	struct cursor caller = *cursor;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) ||
	    !evaluate(cursor, ops, count, &cursor->frame_address) ||
	    !restore(cursor, frame, RETURN_ADDRESS, &caller.registers[RETURN_ADDRESS]))
		return false;
	restore(cursor, frame, FP, &caller.registers[FP]);
	restore(cursor, frame, EXTRA, &caller.registers[EXTRA]);
	dwarf_frame_info(frame, NULL, NULL, &caller.was_interrupted);
	caller.registers[SP] = cursor->frame_address;
	caller.registers[PC] = caller.registers[RETURN_ADDRESS] & ADDRESS_MASK;
	if (caller.registers[SP] == cursor->registers[SP] &&
	    caller.registers[PC] == cursor->registers[PC])
		return false;
	*cursor = caller;
	return true;
}

static bool step_by_frame_pointer(struct cursor *cursor)
{
	uint64_t *registers = cursor->registers, frame = registers[FP];

	if (frame < registers[SP] || !read_word(cursor, frame + sizeof(uint64_t), &registers[PC]))
		return false;
	registers[PC] &= ADDRESS_MASK;
	registers[SP] = frame + 2 * sizeof(uint64_t);
	cursor->was_interrupted = false;
	return read_word(cursor, frame, &registers[FP]);
}

/* A return address lies just past its call, which may end the function. */
static uint64_t instruction_of(const struct cursor *cursor)
{
	uint64_t pc = cursor->registers[PC];

	return cursor->was_interrupted ? pc : pc - 1;
}

static void walk_copy(struct address_spaces *spaces, const struct address_space *space,
		      const struct record_stack *stack, bool use_tables,
		      struct native_stack *native)
{
	struct cursor cursor = {
		.stack = stack,
		.registers = { [SP] = stack->sp,
			       [FP] = stack->frame_pointer,
			       [EXTRA] = stack->extra,
			       [PC] = stack->pc },
		.was_interrupted = true,
	};

	while (native->depth < MAX_NATIVE_FRAMES && cursor.registers[PC]) {
		uint64_t address = instruction_of(&cursor), in_binary;
		struct binary *binary =
			use_tables ? address_space__binary_at(spaces, space, address, &in_binary)
				   : NULL;
		AUTO_FREE Dwarf_Frame *frame = NULL;

		/* A return address that is in no code is only a word that was on the stack. */
		if (native->depth && !address_space__find(space, address))
			break;
		native->frames[native->depth++] =
			(struct native_frame){ address, cursor.registers[SP] };
		if (binary && binary__is_native(binary) && binary__cfi(binary) &&
		    dwarf_cfi_addrframe(binary__cfi(binary), in_binary, &frame))
			frame = NULL;
		if (!(frame ? step_by_table(&cursor, frame) : step_by_frame_pointer(&cursor)))
			break;
	}
}

/* Moves each return address into its call, and stops at one that is in no code. */
static void take_addresses(const struct address_space *space, const struct record_stack *stack,
			   struct native_stack *native)
{
	size_t count = MIN(stack->user_size / sizeof(uint64_t), MAX_USER_FRAMES);

	for (size_t i = 0; i < count; i++) {
		uint64_t address;

		memcpy(&address, stack->user + i * sizeof(address), sizeof(address));
		if (i && !address_space__find(space, --address))
			return;
		native->frames[native->depth++] = (struct native_frame){ .address = address };
	}
}

void unwind(struct address_spaces *spaces, const struct address_space *space,
	    const struct record_stack *stack, bool use_tables, struct native_stack *native)
{
	native->depth = 0;
	native->is_truncated = false;
	if (stack->head.flags & STACK_IS_COPY)
		walk_copy(spaces, space, stack, use_tables, native);
	else
		take_addresses(space, stack, native);
}
