/* The resources that the kernel has described, in a table that forgets as the kernel's does. */
#pragma once

#include "live/stitch/types.h"

/* NULL if out of memory. */
struct known_resource *resources__add(struct stitcher *stitcher,
				      const struct record_resource *record, size_t size);

/* For a hashed key. NULL if its description was lost. */
static inline struct known_resource *resources__find(struct stitcher *stitcher, uint64_t key)
{
	struct known_resource *known = idmap__get(&stitcher->resource_buckets, KEY_BUCKET(key));

	while (known && known->kernel_key != (key & ~KEY_AWAITS_ROOM))
		known = known->older;
	return known;
}

/* These two give NULL if out of memory. */
const struct resource *resources__variant(struct stitcher *stitcher, struct known_resource *known,
					  bool brings_work);

/* `name` must last for good. */
const struct resource *resources__plain(struct stitcher *stitcher, enum resource_kind kind,
					const char *name, bool brings_work);

void resources__clear(struct stitcher *stitcher);
