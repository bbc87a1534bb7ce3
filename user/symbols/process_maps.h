/* The code that a running process has mapped. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "symbols/binary.h"

struct code_mapping {
	uint64_t start, size, file_offset, inode;
	const char *path; /* empty for anonymous memory */
};

/* Calls `visit` until it returns non-zero, and returns that. -errno, unprinted, if unreadable. */
int process_maps__visit(uint32_t pid,
			int (*visit)(void *context, const struct code_mapping *mapping),
			void *context);

/* The same for the text of such a list. */
int process_maps__parse(FILE *file, int (*visit)(void *context, const struct code_mapping *mapping),
			void *context);

/* The file behind a mapping, even if it is deleted, in a container, or its process is gone. */
int process_maps__open(uint32_t pid, const struct code_mapping *mapping, struct binary **binary);

int process_maps__open_executable(uint32_t pid, struct binary **binary);
