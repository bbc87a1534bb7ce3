/*
 * The root folders of the latest processes, held open. A short process is gone before weft hears of
 * its files, but others have often run in its container. A zeroed struct is empty.
 */
#pragma once

#include "base/proc.h"

#define MAX_RECENT_ROOTS 16

struct recent_roots {
	size_t count;
	struct recent_root {
		int place; /* an O_PATH descriptor */
		uint64_t mount, inode;
	} roots[MAX_RECENT_ROOTS]; /* the latest first */
};

/* Takes the descriptor over. Gives a path to that folder, which is empty for a bad descriptor. */
struct proc_path recent_roots__add(struct recent_roots *recent, int place);

void recent_roots__free(struct recent_roots *recent);
