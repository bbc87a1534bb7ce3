/* Makes whole slices of begins and ends. */
#pragma once

#include "base/sorter.h"
#include "formats/spool/nodes.h"
#include "formats/spool/skips.h"

/* Reads the items of `edges` and adds to `slices`. Prints any failure, naming the input `path`. */
int pairing__run(struct sorter *edges, struct sorter *slices, const struct app_nodes *nodes,
		 struct app_skip *skips, const char *path);
