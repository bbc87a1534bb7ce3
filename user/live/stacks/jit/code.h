/* The generated code of one process: what it is called, and up to when that is sure. */
#pragma once

#include "live/stacks/jit/files.h"
#include "live/stacks/resolved_stack.h"

struct jit_code {
	struct jit_files files;
	uint32_t users;
	uint64_t next_look_ns;	 /* at the files that have been found */
	uint64_t next_search_ns; /* for a map */
	uint64_t probe_page;	 /* where the kernel runs the instructions that uprobes displace */
};

/*
 * Sees each of a process's mappings. It makes `*code` at the first sign of a JIT, and takes hold of
 * the files then, while the process is there.
 */
void jit_code__note_mapping(struct jit_code **code, const struct sampled_process *process,
			    const struct code_mapping *mapping);

/* Whether an address is in generated code. `path` is that of its mapping, or NULL for no file. */
bool jit_code__holds(const struct jit_code *code, const char *path, uint64_t address);

struct jit_code *jit_code__share(struct jit_code *code);
void jit_code__release(struct jit_code *code);

/* Looks for news, at a pace that keeps the cost low. Nothing before `needed_from_ns` is wanted. */
void jit_code__follow(struct jit_code *code, uint64_t needed_from_ns);

/* Looks at once. */
void jit_code__look(struct jit_code *code);

/* Whether nothing that the runtime may still write can change the names at that time. */
bool jit_code__is_settled(const struct jit_code *code, uint64_t ts);

/* By what is known so far. The texts last until the next look. Returns false for no name. */
bool jit_code__name(const struct jit_code *code, uint64_t address, uint64_t ts,
		    struct named_frame *frame);
