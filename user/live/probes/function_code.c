#include "live/probes/function_code.h"

#include "base/util.h"

#define MAX_FUNCTION_BYTES (4 * MIB)

static int compare_address(const void *address, const void *instruction)
{
	uint64_t left = *(const uint64_t *)address,
		 right = ((const struct instruction *)instruction)->address;

	return (left > right) - (left < right);
}

static bool has_instruction_at(const struct buffer *code, uint64_t address)
{
	return bsearch(&address, code->data, BUFFER_COUNT(code, struct instruction),
		       sizeof(struct instruction), compare_address);
}

/* A jump into the middle of an instruction means that the decoding went astray. */
bool function_code__read(struct binary *binary, const struct symbol *function, struct buffer *code)
{
	AUTO_FREE uint8_t *bytes = function->size && function->size <= MAX_FUNCTION_BYTES
					   ? malloc(function->size)
					   : NULL;
	uint64_t offset;

	if (!bytes || !binary__offset_of(binary, function->address, &offset) ||
	    pread(binary->fd, bytes, function->size, (off_t)offset) != (ssize_t)function->size ||
	    !instructions__decode(bytes, function->size, function->address, code))
		return false;
	for (size_t i = 0; i < BUFFER_COUNT(code, struct instruction); i++) {
		uint64_t target = BUFFER_ITEMS(code, struct instruction)[i].target;

		if (target - function->address < function->size &&
		    !has_instruction_at(code, target))
			return false;
	}
	return true;
}

bool function_code__starts_instruction(struct binary *binary, const struct symbol *function,
				       uint64_t address)
{
	CLEANUP(buffer__free) struct buffer code = { 0 };

	return function_code__read(binary, function, &code) && has_instruction_at(&code, address);
}
