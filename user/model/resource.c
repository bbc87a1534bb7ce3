#include "model/resource.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/util.h"

const char *const resource_kind_names[RESOURCE_KINDS] = {
	[RESOURCE_UNKNOWN] = "unknown",
	[RESOURCE_FILE] = "file",
	[RESOURCE_PIPE] = "pipe",
	[RESOURCE_SOCKET] = "socket",
	[RESOURCE_IO_URING] = "io_uring",
	[RESOURCE_MUTEX] = "mutex",
	[RESOURCE_CONDITION] = "condition",
	[RESOURCE_FUTEX] = "futex",
	[RESOURCE_GIL] = "gil",
	[RESOURCE_FILE_LOCK] = "file_lock",
	[RESOURCE_JOIN] = "join",
	[RESOURCE_CHILD] = "child",
	[RESOURCE_TIMER] = "timer",
	[RESOURCE_PAGE_FAULT] = "page_fault",
	[RESOURCE_DISK] = "disk",
	[RESOURCE_NETWORK] = "network",
	[RESOURCE_RECLAIM] = "reclaim",
	[RESOURCE_WRITEBACK] = "writeback",
	[RESOURCE_QUOTA] = "quota",
	[RESOURCE_CPU] = "cpu",
};

const struct resource *resource__make(union resource_space *space, struct resource fields,
				      const char *name)
{
	struct resource *resource = &space->resource;
	uint64_t words[] = { 0, fields.pid, fields.kind };
	size_t length;

	*resource = fields;
	length = text__clean_into(resource->name, MAX_RESOURCE_NAME, name);
	words[0] = hash__bytes(resource->name, length);
	resource->key = hash__words(words, ARRAY_SIZE(words)) << 1 | fields.brings_work;
	return resource;
}

bool resource__is_ambiguous(const struct resource *resource)
{
	if (resource->kind != RESOURCE_UNKNOWN)
		return resource->kind == RESOURCE_FUTEX;
	return strcmp(resource->name, EPOLL_SET) == 0 || strcmp(resource->name, POLL_SET) == 0;
}

size_t resource__size(const struct resource *resource)
{
	return sizeof(*resource) + strlen(resource->name) + 1;
}

struct resource *resource__copy(const struct resource *resource)
{
	size_t size = resource__size(resource);
	struct resource *copy = malloc(size);

	return copy ? memcpy(copy, resource, size) : NULL;
}
