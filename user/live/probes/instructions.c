#include "live/probes/instructions.h"

#include <string.h>

#if defined(__x86_64__)

#include "live/probes/disassembly.h"

#define NOTRACK_PREFIX 0x3e
#define PREFIX_OF_R8_TO_R15 0x41

/* Compilers index a table of addresses, or add an entry to a table's base just before the jump. */
static bool jumps_through_table(const cs_insn *jump, bool follows_add)
{
	const cs_x86_op *operand = &jump->detail->x86.operands[0];

	if (jump->bytes[0] == NOTRACK_PREFIX)
		return true;
	return operand->type == X86_OP_MEM ? operand->mem.index != X86_REG_INVALID : follows_add;
}

static bool is_stack_or_frame(x86_reg reg)
{
	return reg == X86_REG_RSP || reg == X86_REG_RBP;
}

static bool switches_stack(const cs_insn *decoded)
{
	const cs_x86 *detail = &decoded->detail->x86;
	const cs_x86_op *to = &detail->operands[0], *from = &detail->operands[1];
	bool sets_stack = detail->op_count && to->type == X86_OP_REG && to->reg == X86_REG_RSP;

	switch (decoded->id) {
	case X86_INS_XCHG:
		return sets_stack || (from->type == X86_OP_REG && from->reg == X86_REG_RSP);
	case X86_INS_LEA:
		return sets_stack && !is_stack_or_frame(from->mem.base);
	case X86_INS_MOV:
		return sets_stack && !(from->type == X86_OP_REG && is_stack_or_frame(from->reg));
	case X86_INS_POP:
		return sets_stack;
	default:
		return false;
	}
}

static enum instruction_kind kind_of_direct_jump(const cs_insn *jump)
{
	if (jump->id == X86_INS_JMP)
		return INSTRUCTION_JUMP;
	return jump->id == X86_INS_JBE ? INSTRUCTION_STACK_CHECK_BRANCH : INSTRUCTION_BRANCH;
}

static uint64_t slot_of(const cs_insn *decoded)
{
	const cs_x86_op *operand = &decoded->detail->x86.operands[0];

	if ((decoded->id != X86_INS_CALL && decoded->id != X86_INS_JMP) ||
	    operand->type != X86_OP_MEM || operand->mem.base != X86_REG_RIP ||
	    operand->mem.segment != X86_REG_INVALID)
		return 0;
	return decoded->address + decoded->size + (uint64_t)operand->mem.disp;
}

/* As in branch_setup_xol_ops() and push_setup_xol_ops() of arch/x86/kernel/uprobes.c. */
static bool is_emulated(const uint8_t *bytes)
{
	bool is_push = (bytes[bytes[0] == PREFIX_OF_R8_TO_R15 ? 1 : 0] & 0xf8) == 0x50;
	bool is_branch =
		(bytes[0] & 0xf0) == 0x70 || (bytes[0] == 0x0f && (bytes[1] & 0xf0) == 0x80);
	bool is_call_or_jump = bytes[0] == 0xe8 || bytes[0] == 0xe9 || bytes[0] == 0xeb;
	bool is_nop = bytes[0] == 0x90;

	return is_push || is_branch || is_call_or_jump || is_nop;
}

static struct instruction classify(csh handle, const cs_insn *decoded, bool follows_add)
{
	const cs_x86_op *operand = &decoded->detail->x86.operands[0];
	struct instruction instruction = { .address = decoded->address,
					   .slot = slot_of(decoded),
					   .size = (uint8_t)decoded->size,
					   .is_emulated = is_emulated(decoded->bytes) };

	if (decoded->id == X86_INS_RET) {
		instruction.kind = INSTRUCTION_RETURN;
	} else if (cs_insn_group(handle, decoded, CS_GRP_CALL) ||
		   cs_insn_group(handle, decoded, CS_GRP_INT)) {
		instruction.kind = INSTRUCTION_CALL;
		if (decoded->id == X86_INS_CALL && operand->type == X86_OP_IMM)
			instruction.callee = (uint64_t)operand->imm;
	} else if (switches_stack(decoded)) {
		instruction.kind = INSTRUCTION_STACK_SWITCH;
	} else if (cs_insn_group(handle, decoded, CS_GRP_JUMP) && operand->type == X86_OP_IMM) {
		instruction.target = (uint64_t)operand->imm;
		instruction.kind = kind_of_direct_jump(decoded);
	} else if (decoded->id == X86_INS_JMP) {
		instruction.kind = jumps_through_table(decoded, follows_add)
					   ? INSTRUCTION_TABLE_JUMP
					   : INSTRUCTION_INDIRECT_JUMP;
	}
	return instruction;
}

struct decoding {
	struct instruction_vector *instructions;
	bool follows_add;
};

static bool add_instruction(void *context, csh handle, const cs_insn *decoded)
{
	struct decoding *decoding = context;
	struct instruction instruction = classify(handle, decoded, decoding->follows_add);

	decoding->follows_add =
		decoded->id == X86_INS_ADD && decoded->detail->x86.operands[1].type == X86_OP_REG;
	return vector__append(decoding->instructions, instruction) == 0;
}

bool instructions__decode(const uint8_t *code, size_t size, uint64_t address,
			  struct instruction_vector *instructions)
{
	struct decoding decoding = { .instructions = instructions };

	return disassembly__walk(code, size, address, add_instruction, &decoding) == size;
}

#elif defined(__aarch64__)

#define CONDITION_LOWER_OR_SAME 9
#define FRAME_REGISTER 29
#define STACK_REGISTER 31

/* The word holds a signed distance, counted in instructions. */
static uint64_t branch_target(uint64_t address, uint32_t word, int first_bit, int bits)
{
	int32_t at_top = (int32_t)(word << (32 - first_bit - bits));
	int64_t distance = at_top >> (32 - bits);

	return address + (uint64_t)distance * sizeof(word);
}

/* Beside jumps, calls and returns: adr and adrp, and a load of a literal. */
static bool is_emulated(uint32_t word, enum instruction_kind kind)
{
	bool is_svc = (word & 0xffe0001f) == 0xd4000001;

	if (kind != INSTRUCTION_OTHER)
		return kind != INSTRUCTION_STACK_SWITCH && !is_svc;
	return (word & 0x1f000000) == 0x10000000 || (word & 0xbf000000) == 0x18000000;
}

static struct instruction classify(uint64_t address, uint32_t word, uint32_t previous)
{
	bool follows_add = (previous & 0xff000000) == 0x8b000000;
	uint32_t operand = word >> 5 & 0x1f;

	/* ret */
	if ((word & 0xfffff000) == 0xd65f0000)
		return (struct instruction){ .kind = INSTRUCTION_RETURN };
	/* bl */
	if ((word & 0xfc000000) == 0x94000000)
		return (struct instruction){ .kind = INSTRUCTION_CALL,
					     .callee = branch_target(address, word, 0, 26) };
	/* An addition or subtraction into sp, which is also how it is moved to. */
	if (((word & 0xbf80001f) == 0x9100001f || (word & 0xbfe0001f) == 0x8b20001f) &&
	    operand != STACK_REGISTER && operand != FRAME_REGISTER)
		return (struct instruction){ .kind = INSTRUCTION_STACK_SWITCH };
	/* blr and its authenticated forms, and svc */
	if ((word & 0xfeff0000) == 0xd63f0000 || (word & 0xffe0001f) == 0xd4000001)
		return (struct instruction){ .kind = INSTRUCTION_CALL };
	/* b */
	if ((word & 0xfc000000) == 0x14000000)
		return (struct instruction){ .kind = INSTRUCTION_JUMP,
					     .target = branch_target(address, word, 0, 26) };
	/* b.ls */
	if ((word & 0xff00001f) == (0x54000000 | CONDITION_LOWER_OR_SAME))
		return (struct instruction){ .kind = INSTRUCTION_STACK_CHECK_BRANCH,
					     .target = branch_target(address, word, 5, 19) };
	/* any other conditional branch, cbz and cbnz */
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		return (struct instruction){ .kind = INSTRUCTION_BRANCH,
					     .target = branch_target(address, word, 5, 19) };
	/* tbz and tbnz */
	if ((word & 0x7e000000) == 0x36000000)
		return (struct instruction){ .kind = INSTRUCTION_BRANCH,
					     .target = branch_target(address, word, 5, 14) };
	/* br */
	if ((word & 0xfffffc1f) == 0xd61f0000)
		return (struct instruction){ .kind = follows_add ? INSTRUCTION_TABLE_JUMP
								 : INSTRUCTION_INDIRECT_JUMP };
	return (struct instruction){ .kind = INSTRUCTION_OTHER };
}

bool instructions__decode(const uint8_t *code, size_t size, uint64_t address,
			  struct instruction_vector *instructions)
{
	uint32_t word = 0, previous;

	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		struct instruction instruction;

		previous = word;
		memcpy(&word, code + at, sizeof(word));
		instruction = classify(address + at, word, previous);
		instruction.address = address + at;
		instruction.size = sizeof(word);
		instruction.is_emulated = is_emulated(word, instruction.kind);
		if (vector__append(instructions, instruction))
			return false;
	}
	return size % sizeof(word) == 0;
}

#endif
