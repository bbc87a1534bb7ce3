#include "live/stitch/resources.h"

#include "base/log.h"
#include "live/stitch/resource_names.h"

/* One more than the kernel remembers, for a key that one CPU uses while another replaces it. */
#define KEPT_IN_BUCKET 3

static void free_known(struct known_resource *known)
{
	free(known->resource);
	free(known->opposite);
	free(known);
}

static void free_bucket(void *newest)
{
	for (struct known_resource *known = newest, *older; known; known = older) {
		older = known->older;
		free_known(known);
	}
}

/* Drops an earlier description of the same key, and whatever the bucket has no room for. */
static void trim_bucket(struct known_resource *newest)
{
	struct known_resource **link = &newest->older;

	for (int kept = 1; *link;) {
		struct known_resource *known = *link;

		if (kept < KEPT_IN_BUCKET && known->kernel_key != newest->kernel_key) {
			kept++;
			link = &known->older;
		} else {
			*link = known->older;
			free_known(known);
		}
	}
}

struct known_resource *resources__add(struct stitcher *stitcher,
				      const struct record_resource *record, size_t size)
{
	struct known_resource *known = calloc(1, sizeof(*known));
	uint64_t bucket = KEY_BUCKET(record->key);
	union resource_space space;

	if (known) {
		known->kernel_key = record->key & ~KEY_AWAITS_ROOM;
		known->older = idmap__get(&stitcher->resource_buckets, bucket);
		resource_names__describe(stitcher, record, size, known, &space);
		known->resource = resource__copy(&space.resource);
	}
	if (!known || !known->resource || idmap__put(&stitcher->resource_buckets, bucket, known)) {
		if (known)
			free_known(known);
		stitcher->error = log__out_of_memory();
		return NULL;
	}
	trim_bucket(known);
	return known;
}

static struct resource *make(struct stitcher *stitcher, struct resource fields, const char *name)
{
	union resource_space space;
	struct resource *resource = resource__copy(resource__make(&space, fields, name));

	if (!resource)
		stitcher->error = log__out_of_memory();
	return resource;
}

const struct resource *resources__variant(struct stitcher *stitcher, struct known_resource *known,
					  bool brings_work)
{
	struct resource fields = *known->resource;

	if (fields.brings_work == brings_work)
		return known->resource;
	fields.brings_work = brings_work;
	if (!known->opposite)
		known->opposite = make(stitcher, fields, known->resource->name);
	return known->opposite;
}

const struct resource *resources__plain(struct stitcher *stitcher, enum resource_kind kind,
					const char *name, bool brings_work)
{
	uint64_t key = ((uintptr_t)name * RESOURCE_KINDS + kind) * 2 + brings_work;
	struct resource *resource = idmap__get(&stitcher->plain_resources, key);

	if (resource)
		return resource;
	resource =
		make(stitcher, (struct resource){ .kind = kind, .brings_work = brings_work }, name);
	if (!resource || !idmap__put(&stitcher->plain_resources, key, resource))
		return resource;
	free(resource);
	stitcher->error = log__out_of_memory();
	return NULL;
}

void resources__clear(struct stitcher *stitcher)
{
	idmap__clear(&stitcher->resource_buckets, free_bucket);
	idmap__clear(&stitcher->plain_resources, free);
}
