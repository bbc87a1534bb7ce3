/* When each forked process is due a look at its title. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

struct title_look {
	uint32_t pid, kernel_pid;
	uint64_t start_ns; /* tells the process from a later one with its pid */
	uint64_t due_ns;
	uint64_t looked_ns; /* of the last look that was taken; or 0 */
	uint32_t round;	    /* how many looks came before */
};

#define TITLE_LOOKS 3

/* A queue for the first look at each process, one for the second, and so on. Zeroed is empty. */
struct title_looks {
	struct title_queue {
		VECTOR(struct title_look) looks; /* by due time */
		size_t taken;
	} queues[TITLE_LOOKS];
};

/* Plans the look of its round, if there is such a round. Gives 0 or -ENOMEM. */
int title_looks__plan(struct title_looks *looks, struct title_look look, uint64_t now);

/* Takes the one that has been due for longest. Returns false if none is due. */
bool title_looks__take(struct title_looks *looks, uint64_t now, struct title_look *look);

void title_looks__free(struct title_looks *looks);
