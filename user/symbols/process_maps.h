/* The code that a running process has mapped. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "symbols/binary.h"

#define MAPPED_DEVICE(major, minor) ((major) << 20 | (minor))

struct code_mapping {
	uint64_t start, size, file_offset, inode;
	const char *path; /* empty for anonymous memory */
	uint64_t made_ns; /* on the real-time clock, or 0 if it was just seen to be there */
	uint32_t device;  /* as MAPPED_DEVICE() makes it, or 0 if unknown */
};

/*
 * Calls `visit` until it returns non-zero, and returns that. -errno, unprinted, if unreadable:
 * -ETIMEDOUT while the process is stuck with its mappings locked.
 */
int process_maps__visit(uint32_t pid,
			int (*visit)(void *context, const struct code_mapping *mapping),
			void *context);

/* The same for the text of such a list. */
int process_maps__parse(FILE *file, int (*visit)(void *context, const struct code_mapping *mapping),
			void *context);

/*
 * The file behind a mapping, even if it is deleted, in a container, or its process is gone. The
 * first gives an O_PATH descriptor. These three may get stuck, so they belong in an errand.
 */
int process_maps__find(uint32_t pid, const struct code_mapping *mapping);
int process_maps__open(uint32_t pid, const struct code_mapping *mapping, struct binary **binary);
int process_maps__open_executable(uint32_t pid, struct binary **binary);

/* Looks for that file below a root that may be another's, so its device must match too. */
int process_maps__find_below(const char *root, const struct code_mapping *mapping);

/* Why a process could not be read, for a user. */
const char *process_maps__explain(int error);
