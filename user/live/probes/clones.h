/*
 * A compiler may copy a function for some of its callers, as in scale.constprop.0, or split off
 * its bulk, as scale.part.0, and inline the rest. Calls of those are calls of scale.
 */
#pragma once

#include "symbols/binary.h"

struct clone_name {
	size_t base_length; /* the whole name's, if it is no clone */
	bool is_part;
	bool is_cold;		/* a piece that is jumped to, never called */
	bool changes_signature; /* its arguments and result are not where the source has them */
};

struct clone_name clones__parse(const char *symbol);

/* Whether `head` is the same function as `part` in the source, and calls it or jumps to it. */
bool clones__leads_into(struct binary *binary, const struct symbol *head,
			const struct symbol *part);
