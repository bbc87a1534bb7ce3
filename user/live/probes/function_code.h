/* Reads a function's instructions from its file. */
#pragma once

#include "live/probes/instructions.h"
#include "symbols/binary.h"

/* The caller frees `code`. Returns false if the code is not understood. */
bool function_code__read(struct binary *binary, const struct symbol *function,
			 struct instruction_vector *code);

/* A probe anywhere else would corrupt the program. */
bool function_code__starts_instruction(struct binary *binary, const struct symbol *function,
				       uint64_t address);
