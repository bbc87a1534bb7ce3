#include "live/stacks/unwind.h"

#include <dwarf.h>
#include <string.h>

#include "base/util.h"

#if defined(__x86_64__)
#define ADDRESS_MASK UINT64_MAX
#elif defined(__aarch64__)
#define ADDRESS_MASK ((1ULL << 48) - 1)
#endif

#define EXPRESSION_DEPTH 8
#define USUAL_STACK_LIMIT (8 * MIB)

enum step_outcome {
	STEP_MADE,
	STEP_AT_ROOT,
	STEP_BROKE_OFF,
};

struct cursor {
	const struct record_stack *stack;
	uint64_t registers[REGISTER_COUNT];
	/* So pc is an instruction that was about to run, not a return address. */
	bool was_interrupted;
	bool came_by_frame_pointer;
};

static bool read_word(const struct cursor *cursor, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - cursor->stack->sp;

	if (offset >= cursor->stack->user_size || cursor->stack->user_size - offset < sizeof(*word))
		return false;
	memcpy(word, cursor->stack->user + offset, sizeof(*word));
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
	case DW_OP_mul:
		*left *= right;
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

struct expression {
	uint64_t stack[EXPRESSION_DEPTH];
	size_t depth;
};

static bool push(struct expression *expression, uint64_t value)
{
	if (expression->depth == EXPRESSION_DEPTH)
		return false;
	expression->stack[expression->depth++] = value;
	return true;
}

/* The operations that compilers, PLTs and signal frames use. */
static bool apply(const struct cursor *cursor, const struct rule_step *step, uint64_t frame_address,
		  struct expression *expression)
{
	uint64_t number = (uint64_t)(int64_t)step->number, *top;

	if (step->atom == DW_OP_bregx)
		return push(expression, cursor->registers[step->register_number] + number);
	if (step->atom == DW_OP_call_frame_cfa)
		return push(expression, frame_address);
	if (step->atom == DW_OP_consts)
		return push(expression, number);
	if (!expression->depth)
		return false;
	top = &expression->stack[expression->depth - 1];
	if (step->atom == DW_OP_plus_uconst)
		return combine(DW_OP_plus, top, number);
	if (step->atom == DW_OP_deref)
		return read_word(cursor, *top, top);
	return --expression->depth && combine(step->atom, top - 1, *top);
}

/* A value with no steps, or whose saved copy is out of reach, is left as it is. */
static bool evaluate(const struct cursor *cursor, const struct unwind_rule *rule,
		     enum rule_value value, uint64_t values[RULE_VALUES])
{
	struct expression expression;

	expression.depth = 0;
	for (const struct rule_step *step = rule->steps; step < rule->steps + rule->step_count;
	     step++)
		if (step->value == value &&
		    !apply(cursor, step, values[VALUE_OF_FRAME_ADDRESS], &expression))
			return false;
	if (expression.depth)
		values[value] = expression.stack[expression.depth - 1];
	return true;
}

static enum step_outcome step_by_rule(struct cursor *cursor, const struct unwind_rule *rule)
{
	uint64_t *registers = cursor->registers;
	uint64_t values[RULE_VALUES] = { registers[SP], registers[RETURN_ADDRESS], registers[FP],
					 registers[EXTRA] };
	uint64_t sp, pc;

	if (rule->kind == RULE_ROOT)
		return STEP_AT_ROOT;
	if (rule->kind != RULE_STEPS || !evaluate(cursor, rule, VALUE_OF_FRAME_ADDRESS, values) ||
	    !evaluate(cursor, rule, VALUE_OF_RETURN_ADDRESS, values))
		return STEP_BROKE_OFF;
	sp = values[VALUE_OF_FRAME_ADDRESS];
	pc = values[VALUE_OF_RETURN_ADDRESS] & ADDRESS_MASK;
	/* Only a function that has called none can be without a frame. */
	if (sp == registers[SP] && (pc == registers[PC] || !cursor->was_interrupted))
		return STEP_BROKE_OFF;
	evaluate(cursor, rule, VALUE_OF_FP, values);
	evaluate(cursor, rule, VALUE_OF_EXTRA, values);
	registers[SP] = sp;
	registers[FP] = values[VALUE_OF_FP];
	registers[EXTRA] = values[VALUE_OF_EXTRA];
	registers[RETURN_ADDRESS] = pc;
	registers[PC] = pc;
	cursor->was_interrupted = rule->is_signal_frame;
	cursor->came_by_frame_pointer = false;
	return STEP_MADE;
}

/* A chain of frame pointers ends in 0. Other code may have anything in that register. */
static enum step_outcome step_by_frame_pointer(struct cursor *cursor)
{
	uint64_t *registers = cursor->registers, frame = registers[FP];

	if (!frame && cursor->came_by_frame_pointer)
		return STEP_AT_ROOT;
	if (frame < registers[SP] || !read_word(cursor, frame + sizeof(uint64_t), &registers[PC]) ||
	    !read_word(cursor, frame, &registers[FP]))
		return STEP_BROKE_OFF;
	registers[PC] &= ADDRESS_MASK;
	registers[SP] = frame + 2 * sizeof(uint64_t);
	cursor->was_interrupted = false;
	cursor->came_by_frame_pointer = true;
	return STEP_MADE;
}

/* A return address of 0 marks a root, but a page that could not be copied is all zeros too. */
static bool is_in_blank_page(const struct cursor *cursor, uint64_t address)
{
	uint64_t page = address - address % STACK_PAGE, word;

	for (uint64_t at = page; at - page < STACK_PAGE; at += sizeof(word))
		if (read_word(cursor, at, &word) && word)
			return false;
	return true;
}

static bool points_past_full_copy(const struct cursor *cursor)
{
	const struct record_stack *stack = cursor->stack;

	return stack->user_size > BLIND_STACK_COPY - STACK_PAGE &&
	       cursor->registers[FP] - (stack->sp + stack->user_size) < USUAL_STACK_LIMIT;
}

/* Returns whether outer frames are missing. */
static bool walk_copy(struct address_spaces *spaces, const struct address_space *space,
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
	enum step_outcome outcome = stack->pc ? STEP_MADE : STEP_AT_ROOT;

	while (outcome == STEP_MADE) {
		/* A return address lies just past its call, which may end the function. */
		uint64_t address = cursor.registers[PC] - !cursor.was_interrupted;
		const struct unwind_rule *rule;
		struct code_place place;

		if (!cursor.registers[PC] &&
		    !is_in_blank_page(&cursor, cursor.registers[SP] - sizeof(uint64_t)))
			return false;
		place = address_space__look_up(spaces, space, address);
		/* A return address that is in no code is only a word that was on the stack. */
		if (native->depth && !place.is_mapped)
			return use_tables;
		if (native->depth == MAX_NATIVE_FRAMES)
			return true;
		rule = use_tables && place.code ? place.code->rule : NULL;
		/* A signal handler returns to the start of a function that never called it. */
		if (rule && rule->is_signal_frame)
			place = address_space__look_up(spaces, space, cursor.registers[PC]);
		native->frames[native->depth++] =
			(struct native_frame){ place, cursor.registers[SP] };
		outcome = rule && rule->kind ? step_by_rule(&cursor, rule)
					     : step_by_frame_pointer(&cursor);
	}
	return outcome == STEP_BROKE_OFF && (use_tables || points_past_full_copy(&cursor));
}

/* Moves each return address into its call, and stops at one that is in no code. */
static bool take_addresses(struct address_spaces *spaces, const struct address_space *space,
			   const struct record_stack *stack, struct native_stack *native)
{
	size_t count = MIN(stack->user_size / sizeof(uint64_t), MAX_USER_FRAMES);

	for (size_t i = 0; i < count; i++) {
		struct code_place place;
		uint64_t address;

		memcpy(&address, stack->user + i * sizeof(address), sizeof(address));
		place = address_space__look_up(spaces, space, i ? address - 1 : address);
		if (i && !place.is_mapped)
			return false;
		native->frames[native->depth++] = (struct native_frame){ .place = place };
	}
	return count == MAX_USER_FRAMES;
}

void unwind(struct address_spaces *spaces, const struct address_space *space,
	    const struct record_stack *stack, bool use_tables, struct native_stack *native)
{
	native->depth = 0;
	native->is_truncated = stack->head.flags & STACK_IS_COPY
				       ? walk_copy(spaces, space, stack, use_tables, native)
				       : take_addresses(spaces, space, stack, native);
}
