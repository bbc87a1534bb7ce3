/* What code each traced process has where. A zeroed struct is empty. */
#pragma once

#include "base/idmap.h"
#include "base/vector.h"
#include "live/stacks/jit/code.h"
#include "live/stacks/module_code.h"
#include "live/stacks/stack_sink.h"

struct mapped_code {
	uint64_t start, end, file_offset;
	struct module *module; /* NULL for generated code */
};

struct address_space {
	struct sampled_process process;
	VECTOR(struct mapped_code) mappings; /* by start */
	struct jit_code *jit;		     /* NULL until it shows a sign of generating code */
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

/* What lies at an address of a process. It lasts until module_code__trim(). */
struct code_place {
	uint64_t address;
	bool is_mapped;
	const struct module *module;   /* or NULL */
	const struct known_code *code; /* or NULL */
};

/* `space` may be NULL. */
struct code_place address_space__look_up(struct address_spaces *spaces,
					 const struct address_space *space, uint64_t address);
