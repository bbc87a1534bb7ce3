/* Tells which calls in a file go to one of glibc's harmless functions. */
#pragma once

#include "live/probes/instructions.h"
#include "symbols/binary.h"

struct imports {
	struct binary *binary;
	bool is_read;
	struct u64_vector harmless_slots; /* of the GOT */
};

/* It borrows `binary`, and reads it when it is first asked. */
struct imports imports__of(struct binary *binary);

/*
 * For a call or a jump, by the PLT or straight through the GOT. Always false on arm64, where the
 * kernel emulates `ret` and so a return probe saves nothing.
 */
bool imports__is_harmless(struct imports *imports, const struct instruction *instruction);

/* Whether the program defines a harmless function itself, or takes one from another library. */
bool imports__are_replaced_by(struct binary *program);

void imports__free(struct imports *imports);
