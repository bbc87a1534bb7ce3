/* The binaries that processes have mapped, shared among them. A zeroed struct is empty. */
#pragma once

#include "base/proc.h"
#include "live/stacks/code_cache.h"
#include "live/stacks/recent_roots.h"
#include "live/stacks/stack_sink.h"
#include "symbols/file_version.h"
#include "symbols/process_maps.h"

struct module {
	struct module *next;
	int place; /* an O_PATH descriptor, or negative if the file was not found */
	struct file_version version;
	uint64_t mapped_device, mapped_inode;
	struct proc_path root;	    /* of the last process that mapped it */
	struct proc_path held_root; /* the same folder, for when that has gone */
	uint32_t users;
	uint64_t last_used, last_read;
	bool is_unreadable;
	struct binary *binary; /* NULL until it is used */
	size_t table_bytes;
	struct code_cache cache;
	char path[];
};

struct modules {
	struct module *first;
	struct recent_roots roots;
	bool may_have_grown;
	uint64_t clock;
};

/* Takes hold of the file at once, before it can be deleted. NULL for memory that is no file. */
struct module *modules__get(struct modules *modules, const struct sampled_process *process,
			    const struct code_mapping *mapping);

/* Both accept NULL. */
struct module *module__share(struct module *module);
void module__release(struct module *module);

/* Whether its file is as it was when it was found. */
bool module__is_current(const struct module *module);

void modules__free(struct modules *modules);
