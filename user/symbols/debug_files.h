/* Where a binary's separate debug file may be: where gdb would look. No server is asked. */
#pragma once

#include <gelf.h>
#include <limits.h>
#include <stdint.h>

#define MAX_DEBUG_FILES 4

struct debug_files {
	char paths[MAX_DEBUG_FILES][PATH_MAX]; /* in the order in which to try them */
	size_t count;
	uint32_t checksum; /* of the right one, for a binary with no build id */
};

/* `own_path` is the binary's. Like the results, it is as seen from inside some root. */
void debug_files__list(Elf *elf, const char *build_id, const char *own_path,
		       struct debug_files *files);

uint32_t debug_files__checksum(int fd);
