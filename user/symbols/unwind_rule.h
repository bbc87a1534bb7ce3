/* How to get from one instruction's frame to its caller's. A zeroed struct is no rule. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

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
#elif defined(__aarch64__)
enum {
	SP = 31,
	FP = 29,
	EXTRA = 30,
	RETURN_ADDRESS = 30,
	PC = 32,
	REGISTER_COUNT = 33
};
#endif

#define MAX_RULE_STEPS 14

enum rule_kind {
	RULE_NONE,
	RULE_STEPS,
	RULE_ROOT,	   /* a thread begins here */
	RULE_OUT_OF_REACH, /* the caller is on another stack, or in a register that is not recorded
			    */
};

enum rule_value {
	VALUE_OF_FRAME_ADDRESS, /* the caller's stack pointer */
	VALUE_OF_RETURN_ADDRESS,
	VALUE_OF_FP,
	VALUE_OF_EXTRA,
	RULE_VALUES,
};

/* A DWARF operation. One that reads a register is always DW_OP_bregx, a constant DW_OP_consts. */
struct rule_step {
	uint8_t atom, register_number;
	uint8_t value; /* enum rule_value: the one whose expression it is part of */
	int32_t number;
};

/* A register with no steps keeps its value. */
struct unwind_rule {
	uint8_t kind;	      /* enum rule_kind */
	bool is_signal_frame; /* so the caller was interrupted, and made no call */
	uint8_t step_count;
	struct rule_step steps[MAX_RULE_STEPS]; /* in the order of their values */
};

/* `table` may be NULL. */
struct unwind_rule unwind_rule__from_table(Dwarf_CFI *table, uint64_t address);

/* For a frame of `size` bytes. The others are where it saved those, from its end, or 0. */
struct unwind_rule unwind_rule__of_fixed_frame(int32_t size, int32_t return_address_at,
					       int32_t fp_at);
