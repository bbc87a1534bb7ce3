/*
 * A thread that waits for Python's GIL times out, asks for it, and may then find it free with no
 * wake-up. Its holder shows itself by being the next to wait for it.
 */
#pragma once

#include "analysis/path/building.h"

/* For the turn that has just been added. */
void gil__note_timeout(struct followed_thread *thread);

/* For a thread that is about to block. */
void gil__note_block(struct graph *graph, const struct followed_thread *thread,
		     const struct resource *resource);
