/*
 * The names of syscalls' flags and numbers. The values are spelled out, and not taken from this
 * machine's headers, because a trace may come from another architecture.
 */
#pragma once

#include "model/signature.h"
#include "report/print/line.h"

enum constant_scope {
	ON_ALL,
	ON_X86,
	ON_ARM,
};

/* It applies if the bits under `mask` equal `value`. Of two that overlap, the first wins. */
struct constant {
	const char *name;
	uint64_t value, mask;
	enum constant_scope scope;
};

#define FLAG_ON(scope, name, bits)       \
	{                                \
#name, bits, bits, scope \
	}
#define FLAG(name, bits)                  \
	{                                 \
#name, bits, bits, ON_ALL \
	}
#define FIELD(name, value, mask)           \
	{                                  \
#name, value, mask, ON_ALL \
	}
#define VALUE(name, value)                       \
	{                                        \
#name, value, UINT64_MAX, ON_ALL \
	}
#define CONSTANTS(...) ((const struct constant[]){ __VA_ARGS__, { 0 } })

/* Each meaning is in one of these, or in none. A list ends with an entry that has no name. */
extern const struct constant *const file_constants[MEANINGS];
extern const struct constant *const socket_constants[MEANINGS];
extern const struct constant *const process_constants[MEANINGS];

/* Writes the names that apply, joined by |, and what is left over as a number. */
void constants__write(struct line *line, enum meaning meaning, uint64_t value, enum call_abi abi);
