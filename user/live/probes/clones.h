/*
 * A compiler may copy a function for some of its callers, as in scale.constprop.0, or split off
 * its bulk as a fragment, scale.part.0, and inline the rest. Calls of those are calls of scale.
 */
#pragma once

#include "symbols/binary.h"
#include "symbols/clone_name.h"

/* Whether both come from one function, and `head` calls `fragment` or jumps to it. */
bool clones__leads_into(struct binary *binary, const struct symbol *head,
			const struct symbol *fragment);
