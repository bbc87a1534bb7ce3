#include "live/stacks/code_cache.h"

#include <string.h>

#include "base/text_hash.h"

/* A table is up to four times as large as what it holds. */
#define SLOT_BYTES (3 * sizeof(struct idmap_slot))

struct shared_bytes {
	size_t size;
	char bytes[];
};

static void *allocate(struct code_cache *cache, size_t size)
{
	cache->bytes += size + SLOT_BYTES;
	return arena__alloc(&cache->arena, size);
}

static void *share(struct code_cache *cache, const void *bytes, size_t size)
{
	uint64_t hash = text_hash(bytes, size);
	struct shared_bytes *kept = idmap__get(&cache->shared, hash);

	if (kept && kept->size == size && memcmp(kept->bytes, bytes, size) == 0)
		return kept->bytes;
	kept = allocate(cache, sizeof(*kept) + size);
	if (!kept || idmap__put(&cache->shared, hash, kept))
		return NULL;
	kept->size = size;
	return memcpy(kept->bytes, bytes, size);
}

static char *share_text(struct code_cache *cache, const char *text)
{
	return text ? share(cache, text, strlen(text) + 1) : NULL;
}

const struct known_code *code_cache__put(struct code_cache *cache, uint64_t file_offset,
					 const struct known_code *code)
{
	struct known_code *kept = allocate(cache, sizeof(*kept));
	struct source_frame *frames = allocate(cache, code->frame_count * sizeof(*frames));

	if (!kept || !frames)
		return NULL;
	for (size_t i = 0; i < code->frame_count; i++)
		frames[i] = (struct source_frame){ share_text(cache, code->frames[i].function),
						   share_text(cache, code->frames[i].file),
						   code->frames[i].line };
	*kept = *code;
	kept->frames = frames;
	kept->build_id = share_text(cache, code->build_id);
	kept->rule = share(cache, code->rule, sizeof(*code->rule));
	return kept->rule && !idmap__put(&cache->by_offset, file_offset, kept) ? kept : NULL;
}

void code_cache__free(struct code_cache *cache)
{
	idmap__clear(&cache->by_offset, NULL);
	idmap__clear(&cache->shared, NULL);
	arena__free(&cache->arena);
	cache->bytes = 0;
}
