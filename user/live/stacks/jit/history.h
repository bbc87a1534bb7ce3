/* Which code a runtime had at each address, and since when. A zeroed struct is empty. */
#pragma once

#include "base/idmap.h"
#include "live/stacks/jit/names.h"

/* Code came to its place after the first time, and by the second. */
struct jit_birth {
	uint64_t after_ns, by_ns;
};

struct jit_history {
	struct idmap buckets;
	size_t bytes;
	uint64_t additions;
	uint64_t needed_from_ns; /* set by its owner: nothing earlier will be asked about */
	uint64_t known_from_ns;	 /* what came before was forgotten, to stay within the limits */
};

struct jit_answer {
	const struct jit_name *name; /* or NULL. It lasts until the history changes */
	bool is_doubtful;	     /* several functions fit, so there is no name */
};

/* Additions come in the order of birth. Gives -ENOMEM, unprinted, also when the history is full. */
int jit_history__add(struct jit_history *history, uint64_t start, uint64_t size,
		     const struct jit_name *name, struct jit_birth birth);

/* Gives the code that is newest at `from` another place. */
int jit_history__move(struct jit_history *history, uint64_t from, uint64_t to, uint64_t size,
		      struct jit_birth birth);

/* Where nothing was known by that time, the first code that was told of later counts. */
struct jit_answer jit_history__find(const struct jit_history *history, uint64_t address,
				    uint64_t ts);

/* What two witnesses agree on. One that has no name contradicts nothing. */
struct jit_answer jit_answer__join(struct jit_answer a, struct jit_answer b);

void jit_history__free(struct jit_history *history);
