/* What was found out about each sampled instruction of one file. A zeroed struct is empty. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "symbols/source_frames.h"
#include "symbols/unwind_rule.h"

struct known_code {
	uint64_t address;      /* in the binary's own terms */
	bool lacks_debug_info; /* as code_lookup__lacks_debug_info() says */
	const char *build_id;
	const struct unwind_rule *rule;
	size_t frame_count;
	const struct source_frame *frames; /* as in struct source_frames */
};

struct code_cache {
	struct idmap by_offset;
	struct idmap shared; /* texts and rules, by their hash */
	struct arena arena;
	size_t bytes;
};

static inline const struct known_code *code_cache__get(const struct code_cache *cache,
						       uint64_t file_offset)
{
	return idmap__get(&cache->by_offset, file_offset);
}

/* Keeps a copy of all that `code` points to, and gives that; or NULL if out of memory. */
const struct known_code *code_cache__put(struct code_cache *cache, uint64_t file_offset,
					 const struct known_code *code);

void code_cache__free(struct code_cache *cache);
