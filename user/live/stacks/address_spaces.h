/* What code each traced process has where. A zeroed struct is empty. */
#pragma once

#include "base/idmap.h"
#include "base/vector.h"
#include "live/stacks/jit_map.h"
#include "live/stacks/modules.h"
#include "live/stacks/stack_sink.h"

struct mapped_code {
	uint64_t start, end, file_offset;
	struct module *module; /* NULL for generated code */
};

struct address_space {
	struct sampled_process process;
	VECTOR(struct mapped_code) mappings; /* by start */
	struct jit_map jit;
};

struct address_spaces {
	struct idmap by_pid;
	struct modules modules;
};

void address_spaces__add(struct address_spaces *spaces, const struct sampled_process *process);
void address_spaces__remove(struct address_spaces *spaces, uint32_t pid);

/* Replaces whatever was there. Nothing is unmapped, since no sample can be in what is gone. */
void address_spaces__map(struct address_spaces *spaces, uint32_t pid,
			 const struct code_mapping *mapping);

void address_spaces__free(struct address_spaces *spaces);

const struct mapped_code *address_space__find(const struct address_space *space, uint64_t address);

/* The binary at a process's address, with the address in that binary's own terms; or NULL. */
struct binary *address_space__binary_at(struct address_spaces *spaces,
					const struct address_space *space, uint64_t address,
					uint64_t *in_binary);
