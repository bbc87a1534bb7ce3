/* Walks x86-64 code with Capstone. */
#pragma once

#if defined(__x86_64__)

#include <capstone.h>
#include <stdbool.h>

typedef bool disassembly_visitor(void *context, csh handle, const cs_insn *decoded);

/* Stops at the first instruction that is invalid or refused. Returns the bytes before it. */
size_t disassembly__walk(const uint8_t *code, size_t size, uint64_t address,
			 disassembly_visitor *visit, void *context);

#endif
