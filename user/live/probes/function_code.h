/* Reads a function's instructions from its file. */
#pragma once

#include "live/probes/instructions.h"
#include "symbols/binary.h"

bool function_code__read_bytes(struct binary *binary, uint64_t address, void *bytes, size_t size);

/* Decodes one, which is known to start there. */
bool function_code__instruction_at(struct binary *binary, uint64_t address,
				   struct instruction *instruction);

/* The caller frees `code`. Returns false if the code is not understood. */
bool function_code__read(struct binary *binary, const struct symbol *function,
			 struct instruction_vector *code);

/* A probe anywhere else would corrupt the program. */
bool function_code__starts_instruction(struct binary *binary, const struct symbol *function,
				       uint64_t address);
