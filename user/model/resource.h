/* What a thread waits for: a file, a peer, a lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_RESOURCE_NAME 4096

/* The name of the one resource of the kind `cpu`. */
#define UNTRACED_WORK "untraced work"

/* The names of a polled set in which no one descriptor stands out. */
#define EPOLL_SET "epoll"
#define POLL_SET "poll"
#define SEVERAL_PEERS "peers"

/* Stored in traces: add to them, never renumber. */
enum resource_kind {
	RESOURCE_UNKNOWN,
	RESOURCE_FILE,
	RESOURCE_PIPE,
	RESOURCE_SOCKET,
	RESOURCE_IO_URING,
	RESOURCE_MUTEX,
	RESOURCE_CONDITION,
	RESOURCE_FUTEX, /* a lock or a condition; nothing tells which */
	RESOURCE_GIL,
	RESOURCE_FILE_LOCK,
	RESOURCE_JOIN,
	RESOURCE_CHILD,
	RESOURCE_TIMER,
	RESOURCE_PAGE_FAULT,
	RESOURCE_DISK,
	RESOURCE_NETWORK,
	RESOURCE_RECLAIM,
	RESOURCE_WRITEBACK,
	RESOURCE_QUOTA,
	RESOURCE_CPU,
	RESOURCE_KINDS,
};

extern const char *const resource_kind_names[RESOURCE_KINDS];

/* There may be millions, so they are values, and in no table of names. */
struct resource {
	uint64_t key; /* equal for equal resources of a host; its low bit is brings_work */
	uint32_t pid; /* of the process that it belongs to, as a private lock does; or 0 */
	uint8_t kind;
	bool brings_work; /* a wait for it is idle, unless the thread is in a span */
	_Alignas(8) char name[];
};

/* Room for any resource. */
union resource_space {
	struct resource resource;
	char bytes[sizeof(struct resource) + MAX_RESOURCE_NAME];
};

/* Completes `fields` with a name of any bytes and a key, and returns the result in `space`. */
const struct resource *resource__make(union resource_space *space, struct resource fields,
				      const char *name);

/* Whether a thread may rest on it just as well as be held up: a futex, or a set of descriptors. */
bool resource__is_ambiguous(const struct resource *resource);

size_t resource__size(const struct resource *resource);

/* For the caller to free. NULL if out of memory. */
struct resource *resource__copy(const struct resource *resource);
