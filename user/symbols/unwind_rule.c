#include "symbols/unwind_rule.h"

#include <dwarf.h>

#include "base/util.h"

static bool is_recorded(uint64_t register_number)
{
	return register_number == SP || register_number == FP || register_number == EXTRA ||
	       register_number == PC;
}

static bool add_step(struct unwind_rule *rule, enum rule_value value, uint8_t atom,
		     uint64_t register_number, uint64_t number)
{
	if (rule->step_count == MAX_RULE_STEPS ||
	    (atom == DW_OP_bregx && !is_recorded(register_number)) ||
	    (int64_t)number != (int32_t)number)
		return false;
	rule->steps[rule->step_count++] =
		(struct rule_step){ atom, (uint8_t)register_number, value, (int32_t)number };
	return true;
}

static bool add_operation(struct unwind_rule *rule, enum rule_value value, const Dwarf_Op *op)
{
	if (op->atom == DW_OP_stack_value)
		return true;
	if (op->atom == DW_OP_regx || op->atom == DW_OP_bregx)
		return add_step(rule, value, DW_OP_bregx, op->number,
				op->atom == DW_OP_bregx ? op->number2 : 0);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return add_step(rule, value, DW_OP_bregx, op->atom - DW_OP_breg0, op->number);
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return add_step(rule, value, DW_OP_consts, 0, op->atom - DW_OP_lit0);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return add_step(rule, value, DW_OP_consts, 0, op->number);
	return add_step(rule, value, op->atom, 0, op->atom == DW_OP_plus_uconst ? op->number : 0);
}

/* Adds all of an expression, or nothing. */
static bool add_expression(struct unwind_rule *rule, enum rule_value value, const Dwarf_Op *ops,
			   size_t count)
{
	uint8_t before = rule->step_count, last = count ? ops[count - 1].atom : DW_OP_stack_value;
	bool is_place =
		value != VALUE_OF_FRAME_ADDRESS && last != DW_OP_stack_value && last != DW_OP_regx;
	bool fits = true;

	for (size_t i = 0; i < count && fits; i++)
		fits = add_operation(rule, value, &ops[i]);
	if (fits && is_place)
		fits = add_step(rule, value, DW_OP_deref, 0, 0);
	if (!fits)
		rule->step_count = before;
	return fits;
}

static enum rule_kind add_register(struct unwind_rule *rule, enum rule_value value,
				   Dwarf_Frame *frame, int number)
{
	Dwarf_Op space[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, space, &ops, &count))
		return RULE_OUT_OF_REACH;
	/* That is how libdw says "undefined", which for a return address marks a root. */
	if (!count && ops)
		return RULE_ROOT;
	return add_expression(rule, value, ops, count) ? RULE_STEPS : RULE_OUT_OF_REACH;
}

struct unwind_rule unwind_rule__from_table(Dwarf_CFI *table, uint64_t address)
{
	struct unwind_rule rule = { 0 };
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (!table || dwarf_cfi_addrframe(table, address, &frame)) {
		frame = NULL;
		return rule;
	}
	if (dwarf_frame_cfa(frame, &ops, &count) ||
	    !add_expression(&rule, VALUE_OF_FRAME_ADDRESS, ops, count))
		return (struct unwind_rule){ .kind = RULE_OUT_OF_REACH };
	dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);
	rule.kind = add_register(&rule, VALUE_OF_RETURN_ADDRESS, frame, RETURN_ADDRESS);
	add_register(&rule, VALUE_OF_FP, frame, FP);
	if (EXTRA != RETURN_ADDRESS)
		add_register(&rule, VALUE_OF_EXTRA, frame, EXTRA);
	return rule;
}

static void add_saved(struct unwind_rule *rule, enum rule_value value, int32_t at)
{
	const Dwarf_Op ops[] = { { .atom = DW_OP_call_frame_cfa },
				 { .atom = DW_OP_plus_uconst, .number = (uint64_t)(int64_t)at } };

	if (at)
		add_expression(rule, value, ops, ARRAY_SIZE(ops));
}

struct unwind_rule unwind_rule__of_fixed_frame(int32_t size, int32_t return_address_at,
					       int32_t fp_at)
{
	struct unwind_rule rule = { .kind = RULE_STEPS };

	add_step(&rule, VALUE_OF_FRAME_ADDRESS, DW_OP_bregx, SP, (uint64_t)(int64_t)size);
	add_saved(&rule, VALUE_OF_RETURN_ADDRESS, return_address_at);
	add_saved(&rule, VALUE_OF_FP, fp_at);
	return rule;
}
