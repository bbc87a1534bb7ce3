#include "live/probes/function_code.h"

#include "base/util.h"

#define MAX_FUNCTION_BYTES (4 * MIB)
#define MAX_INSTRUCTION_BYTES 15

static int compare_address(const void *key, const void *item)
{
	const uint64_t *address = key;
	const struct instruction *instruction = item;

	if (*address == instruction->address)
		return 0;
	return *address < instruction->address ? -1 : 1;
}

static bool has_instruction_at(const struct instruction_vector *code, uint64_t address)
{
	return bsearch(&address, code->items, code->count, sizeof(*code->items), compare_address);
}

bool function_code__read_bytes(struct binary *binary, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset;

	return binary__offset_of(binary, address, &offset) &&
	       pread(binary->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

bool function_code__instruction_at(struct binary *binary, uint64_t address,
				   struct instruction *instruction)
{
	AUTO_VECTOR struct instruction_vector code = { 0 };
	uint8_t bytes[MAX_INSTRUCTION_BYTES];

	if (function_code__read_bytes(binary, address, bytes, sizeof(bytes)))
		instructions__decode(bytes, sizeof(bytes), address, &code);
	if (code.count)
		*instruction = code.items[0];
	return code.count;
}

bool function_code__read(struct binary *binary, const struct symbol *function,
			 struct instruction_vector *code)
{
	AUTO_FREE uint8_t *bytes = NULL;

	if (!function->size || function->size > MAX_FUNCTION_BYTES)
		return false;
	bytes = malloc(function->size);
	if (!bytes ||
	    !function_code__read_bytes(binary, function->address, bytes, function->size) ||
	    !instructions__decode(bytes, function->size, function->address, code))
		return false;
	/* A jump into the middle of an instruction means that the decoding went astray. */
	vector__for_each (code, at) {
		bool jumps_inside = at->target - function->address < function->size;

		if (jumps_inside && !has_instruction_at(code, at->target))
			return false;
	}
	return true;
}

bool function_code__starts_instruction(struct binary *binary, const struct symbol *function,
				       uint64_t address)
{
	AUTO_VECTOR struct instruction_vector code = { 0 };

	return function_code__read(binary, function, &code) && has_instruction_at(&code, address);
}
