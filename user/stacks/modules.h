/* The binaries that processes have mapped, shared among them. A zeroed struct is empty. */
#pragma once

#include "symbols/process_maps.h"

struct module {
	struct module *next;
	uint64_t inode;
	uint32_t users;
	uint64_t last_used;
	struct binary *binary; /* NULL if the file could not be opened */
	char path[];
};

struct modules {
	struct module *first;
	bool may_have_grown;
	uint64_t clock;
};

/* Opens the file at once, before it can be deleted. NULL for memory that is no file. */
struct module *modules__get(struct modules *modules, uint32_t pid,
			    const struct code_mapping *mapping);

/* Both accept NULL. */
struct module *module__share(struct module *module);
void module__release(struct module *module);

struct binary *modules__use(struct modules *modules, struct module *module);

/* Drops the symbols used longest ago, if too many are loaded. No binary may be in hand. */
void modules__trim(struct modules *modules);

void modules__free(struct modules *modules);
