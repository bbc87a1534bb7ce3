/* The pipe ends and file locks that processes hold, from /proc/PID/fd and fdinfo. */
#pragma once

#include "base/idmap.h"
#include "commands/stuck/inspect.h"

struct file_id {
	uint64_t device, inode;
};

struct file_facts {
	struct file_id id;
	bool is_pipe;
	uint64_t size, position;
};

enum claim_kind {
	CLAIM_PIPE_END,
	CLAIM_FLOCK,
	CLAIM_PROCESS_LOCK,	/* fcntl's classic one */
	CLAIM_DESCRIPTION_LOCK, /* F_OFD_SETLK's */
};

/* An end of a pipe, or a lock that is held or wanted. */
struct claim {
	struct file_id file;
	uint32_t pid, fd;
	enum claim_kind kind;
	bool reads, writes;   /* a lock that writes is exclusive */
	uint64_t first, last; /* a lock's bytes */
};

DEFINE_VECTOR(claims, struct claim);

/* A zeroed one is empty. */
struct descriptors {
	struct claims claims;
	struct idmap searched; /* by pid */
	uint32_t unreadable;   /* processes */
};

/* Adds the claims of a process, once. These give 0 or -ENOMEM. */
int descriptors__search(struct descriptors *descriptors, uint32_t pid);

/* The process's parent, and all that descend from that one. */
int descriptors__search_relatives(struct descriptors *descriptors, uint32_t pid);
int descriptors__search_everywhere(struct descriptors *descriptors);
void descriptors__free(struct descriptors *descriptors);

bool descriptors__describe(uint32_t tid, uint64_t fd, struct file_facts *facts);

/* The device of the pipes that have no name, or 0. */
uint64_t descriptors__pipe_device(void);

static inline bool file_id__equal(struct file_id a, struct file_id b)
{
	return a.device == b.device && a.inode == b.inode;
}
