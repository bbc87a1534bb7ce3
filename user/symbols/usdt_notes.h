/* The USDT probes that a binary declares. */
#pragma once

#include "base/vector.h"
#include "symbols/binary.h"

struct usdt_note {
	const char *provider, *name, *arguments; /* they last as long as the binary */
	uint64_t address;
	uint64_t semaphore; /* an address, or 0 */
};

DEFINE_VECTOR(usdt_note_vector, struct usdt_note);

/* Appends a note for each place that has a probe. */
int usdt_notes__read(struct binary *binary, struct usdt_note_vector *notes);
