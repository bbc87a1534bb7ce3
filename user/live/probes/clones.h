/*
 * A compiler may copy a function for some of its callers, as in scale.constprop.0, or split off
 * its bulk as a fragment, scale.part.0, and inline the rest. Calls of those are calls of scale.
 */
#pragma once

#include "symbols/binary.h"

struct clone_name {
	size_t base_length;	/* the whole name's, if it is no clone */
	bool is_fragment;	/* one that the rest of the function calls or jumps to */
	bool is_cold;		/* a fragment that is jumped to, never called */
	bool changes_signature; /* its arguments and result are not where its declaration puts them
				 */
};

struct clone_name clones__parse(const char *symbol);

/* Whether both come from one function, and `head` calls `fragment` or jumps to it. */
bool clones__leads_into(struct binary *binary, const struct symbol *head,
			const struct symbol *fragment);
