/* Names code from debug files that are fetched by build id, each when it is first needed. */
#pragma once

#include "live/stacks/code_cache.h"
#include "live/stacks/debug_fetcher.h"
#include "live/stacks/resolved_stack.h"

/* A zeroed struct is empty. */
struct fetched_files {
	struct idmap by_build_id; /* by its hash */
	size_t bytes;
};

/* What a frame's debug file says of it, until the next call. NULL if that gives it no name. */
const struct known_code *fetched_files__find(struct fetched_files *files,
					     const struct debug_fetcher *fetcher,
					     const struct named_frame *frame);

void fetched_files__free(struct fetched_files *files);
