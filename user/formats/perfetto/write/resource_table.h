/* The resources of a chunk. Each is written once, before what names it. A zeroed table is empty. */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "model/event.h"

struct resource_table {
	struct idmap places; /* by key */
};

/* For resource_table__place. */
int32_t resource_table__add(struct resource_table *table, const struct resource *resource,
			    struct buffer *out);

/* Its place, which is 0 for NULL; or an error, which it has printed. */
static inline int32_t resource_table__place(struct resource_table *table,
					    const struct resource *resource, struct buffer *out)
{
	uintptr_t place = resource ? (uintptr_t)idmap__get(&table->places, resource->key) : 0;

	return place || !resource ? (int32_t)place : resource_table__add(table, resource, out);
}

/* Appends an EVENT_WAIT. */
int resource_table__found_wait(struct resource_table *table, const struct event *event,
			       struct buffer *out);

void resource_table__clear(struct resource_table *table);
