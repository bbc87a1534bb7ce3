/* The suffixes that compilers give to their copies and pieces of a function. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct clone_name {
	size_t base_length;	/* the whole name's, if it is no clone */
	bool is_fragment;	/* one that the rest of the function calls or jumps to */
	bool is_cold;		/* a fragment that is jumped to, never called */
	bool changes_signature; /* its arguments and result are not where its declaration puts them
				 */
};

struct clone_name clone_name__parse(const char *symbol);
