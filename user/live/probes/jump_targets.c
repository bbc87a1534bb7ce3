/*
 * Disassembling a large file would take minutes. So every byte that could be an opcode is taken for
 * one, which finds each real jump and a few false ones.
 */
#include "live/probes/jump_targets.h"

#include <limits.h>

#include "base/util.h"
#include "live/probes/function_code.h"

#define MAX_CODE_BYTES (256 * MIB)
#define BLOCK_BYTES (256 * KIB)
#define OPCODE_BYTES 2 /* that tell whether a 32-bit distance follows */
#define FAR_BYTES (OPCODE_BYTES + sizeof(int32_t))
#define NEAR_BYTES 2

struct jump_targets jump_targets__of(struct binary *binary)
{
	return (struct jump_targets){ .binary = binary };
}

static bool precedes_far_distance(uint8_t before_last, uint8_t last)
{
	bool is_call_or_jump = last == 0xe8 || last == 0xe9;
	bool is_branch = before_last == 0x0f && (last & 0xf0) == 0x80;
	bool is_relative_lea = before_last == 0x8d && (last & 0xc7) == 0x05;
	bool is_xbegin = before_last == 0xc7 && last == 0xf8;

	return is_call_or_jump || is_branch || is_relative_lea || is_xbegin;
}

/* A conditional jump, jmp, or one of loop and jrcxz. */
static bool precedes_near_distance(uint8_t opcode)
{
	return (opcode & 0xf0) == 0x70 || opcode == 0xeb || (opcode & 0xfc) == 0xe0;
}

static void note_far_targets(struct jump_targets *targets, const uint8_t *code, size_t size,
			     uint64_t address)
{
	for (size_t at = 1; at + 1 + sizeof(int32_t) <= size; at++) {
		int32_t distance;
		uint64_t place;

		if (!precedes_far_distance(code[at - 1], code[at]))
			continue;
		memcpy(&distance, code + at + 1, sizeof(distance));
		place = address + at + 1 + sizeof(distance) + (uint64_t)distance - targets->start;
		if (place < targets->size)
			targets->far_targets[place / CHAR_BIT] |= 1U << place % CHAR_BIT;
	}
}

/* Blocks overlap, so that each jump is whole in one. A byte stands in for the one before them. */
static bool read_segment(struct jump_targets *targets, const GElf_Phdr *segment)
{
	AUTO_FREE uint8_t *block = calloc(1, 1 + BLOCK_BYTES + FAR_BYTES);

	for (uint64_t at = 0; block && at < segment->p_filesz; at += BLOCK_BYTES) {
		size_t size = MIN(BLOCK_BYTES + FAR_BYTES, segment->p_filesz - at);

		if (!function_code__read_bytes(targets->binary, segment->p_vaddr + at, block + 1,
					       size))
			return false;
		note_far_targets(targets, block, 1 + size, segment->p_vaddr + at - 1);
	}
	return block;
}

static void read_far_targets(struct jump_targets *targets)
{
	uint64_t start = UINT64_MAX, end = 0, total = 0;

	vector__for_each (&targets->binary->segments, segment) {
		if (!(segment->p_flags & PF_X))
			continue;
		start = MIN(start, segment->p_vaddr);
		end = MAX(end, segment->p_vaddr + segment->p_filesz);
		total += MIN(segment->p_filesz, MAX_CODE_BYTES + 1);
	}
	if (end <= start || end - start > MAX_CODE_BYTES || total > MAX_CODE_BYTES)
		return;
	targets->start = start;
	targets->size = end - start;
	targets->far_targets = calloc(1, targets->size / CHAR_BIT + 1);
	vector__for_each (&targets->binary->segments, segment)
		if ((segment->p_flags & PF_X) && targets->far_targets &&
		    !read_segment(targets, segment))
			jump_targets__free(targets);
}

static bool any_far_within(const struct jump_targets *targets, uint64_t first, uint64_t last)
{
	for (uint64_t place = first - targets->start; place <= last - targets->start; place++)
		if (targets->far_targets[place / CHAR_BIT] & 1U << place % CHAR_BIT)
			return true;
	return false;
}

static bool function_may_jump_within(struct binary *binary, uint64_t address, uint64_t first,
				     uint64_t last)
{
	const struct symbol *function = symbol_table__find(binary__symbols(binary), address);
	AUTO_VECTOR struct instruction_vector code = { 0 };

	if (!function || !function_code__read(binary, function, &code))
		return true;
	vector__for_each (&code, at)
		if (at->target >= first && at->target <= last)
			return true;
	return false;
}

/* Too many bytes look like a jump with an 8-bit distance, so these are checked by disassembling. */
static bool any_near_within(const struct jump_targets *targets, uint64_t first, uint64_t last)
{
	uint64_t from = first - MIN(first - targets->start, INT8_MAX + NEAR_BYTES);
	uint64_t to = MIN(last - INT8_MIN, targets->start + targets->size);
	AUTO_FREE uint8_t *code = malloc(to - from);

	if (!code || !function_code__read_bytes(targets->binary, from, code, to - from))
		return true;
	for (size_t at = 0; at + NEAR_BYTES <= to - from; at++) {
		uint64_t target = from + at + NEAR_BYTES + (uint64_t)(int8_t)code[at + 1];

		if (precedes_near_distance(code[at]) && target >= first && target <= last &&
		    function_may_jump_within(targets->binary, from + at, first, last))
			return true;
	}
	return false;
}

bool jump_targets__any_within(struct jump_targets *targets, uint64_t first, uint64_t last)
{
	if (!targets->is_read)
		read_far_targets(targets);
	targets->is_read = true;
	if (!targets->far_targets || first < targets->start || last < first ||
	    last - targets->start >= targets->size)
		return true;
	return any_far_within(targets, first, last) || any_near_within(targets, first, last);
}

void jump_targets__free(struct jump_targets *targets)
{
	free(targets->far_targets);
	targets->far_targets = NULL;
}
