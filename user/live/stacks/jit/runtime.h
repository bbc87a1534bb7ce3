/* The runtimes that weft knows by their libraries, and what it tells those who run them. */
#pragma once

#include <stdint.h>

enum jit_runtime {
	RUNTIME_OTHER,
	RUNTIME_JVM,
	RUNTIME_NODE,
	RUNTIME_DOTNET,
	JIT_RUNTIMES,
};

/* Of frames in generated code. */
struct jit_tally {
	uint64_t named, unknown;
};

/* Which runtime a mapped file is the core of. */
enum jit_runtime jit_runtime__of_file(const char *path);

/* Prints the flags that would name a runtime's frames, if most were unknown. */
void jit_runtime__advise(enum jit_runtime runtime, struct jit_tally tally);
