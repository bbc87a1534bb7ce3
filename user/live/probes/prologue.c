#include "live/probes/prologue.h"

#if defined(__x86_64__)

#include <sys/user.h>

#include "base/util.h"
#include "live/probes/disassembly.h"
#include "live/probes/registers.h"

#define MAX_FRAME_SIZE MIB

/* With registers and constants for operands, these write the first and touch nothing else. */
static bool writes_only_first_operand(const cs_insn *decoded)
{
	static const unsigned int ids[] = {
		X86_INS_MOV,	X86_INS_MOVABS, X86_INS_MOVZX, X86_INS_MOVSX, X86_INS_MOVSXD,
		X86_INS_LEA,	X86_INS_ADD,	X86_INS_SUB,   X86_INS_AND,   X86_INS_OR,
		X86_INS_XOR,	X86_INS_NOT,	X86_INS_NEG,   X86_INS_INC,   X86_INS_DEC,
		X86_INS_SHL,	X86_INS_SHR,	X86_INS_SAR,   X86_INS_MOVD,  X86_INS_MOVQ,
		X86_INS_MOVAPS, X86_INS_MOVAPD, X86_INS_PXOR,  X86_INS_XORPS,
	};

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (decoded->id == ids[i])
			return true;
	return false;
}

static bool is_vector_register(x86_reg reg)
{
	return reg >= X86_REG_XMM0 && reg <= X86_REG_XMM15;
}

/* Memory may fault, and so may a segment or control register. `lea` only computes an address. */
static bool has_harmless_operands(csh handle, const cs_insn *decoded)
{
	const cs_x86 *detail = &decoded->detail->x86;
	__u16 unused;

	for (const cs_x86_op *op = detail->operands; op < detail->operands + detail->op_count;
	     op++) {
		if (op->type == X86_OP_MEM && decoded->id != X86_INS_LEA)
			return false;
		if (op->type == X86_OP_REG && !is_vector_register(op->reg) &&
		    !registers__find(cs_reg_name(handle, op->reg), &unused))
			return false;
	}
	return detail->op_count > 0;
}

/* gcc adds -128 where it means to subtract 128, since that is shorter. */
static bool grow_frame(const cs_insn *decoded, struct prologue *prologue)
{
	const cs_x86_op *operands = decoded->detail->x86.operands;
	uint32_t growth;

	if ((decoded->id != X86_INS_SUB && decoded->id != X86_INS_ADD) ||
	    operands[0].reg != X86_REG_RSP || operands[1].type != X86_OP_IMM)
		return false;
	growth = (uint32_t)(decoded->id == X86_INS_SUB ? operands[1].imm : -operands[1].imm);
	if (growth > MAX_FRAME_SIZE)
		return false;
	prologue->frame_size += growth;
	return true;
}

/* Returns whether the instruction is part of the prologue. */
static bool take_instruction(void *context, csh handle, const cs_insn *decoded)
{
	struct prologue *prologue = context;
	const cs_x86_op *first = &decoded->detail->x86.operands[0];
	__u16 offset;

	if (decoded->id == X86_INS_ENDBR64)
		return true;
	/* Every kernel emulates the nop of one byte, and only newer ones the longer. */
	if (decoded->id == X86_INS_NOP)
		return decoded->size > 1;
	if (!has_harmless_operands(handle, decoded))
		return false;
	if (decoded->id == X86_INS_CMP || decoded->id == X86_INS_TEST)
		return true;
	if (!writes_only_first_operand(decoded) || first->type != X86_OP_REG)
		return false;
	if (!registers__find(cs_reg_name(handle, first->reg), &offset))
		return is_vector_register(first->reg);
	if (offset == offsetof(struct user_regs_struct, rsp))
		return grow_frame(decoded, prologue);
	prologue->written_registers |= REGISTER_BIT(offset);
	return true;
}

struct prologue prologue__measure(const uint8_t *code, size_t size)
{
	struct prologue prologue = { 0 };

	prologue.length = (uint32_t)disassembly__walk(code, size, 0, take_instruction, &prologue);
	return prologue;
}

#else

/* A function there nearly always stores to its stack before its first branch. */
struct prologue prologue__measure(const uint8_t *code, size_t size)
{
	(void)code;
	(void)size;
	return (struct prologue){ 0 };
}

#endif
