/* Where a binary's separate debug file may be: where gdb would look. No server is asked. */
#pragma once

#include <gelf.h>
#include <limits.h>
#include <stdint.h>

#include "symbols/elf_reader.h"

#define BUILD_ID_TEXT_SIZE 81
#define MAX_DEBUG_FILES 4

struct debug_files {
	char paths[MAX_DEBUG_FILES][PATH_MAX]; /* in the order in which to try them */
	size_t count;
	uint32_t checksum;		   /* of the right one, for a binary with no build id */
	char build_id[BUILD_ID_TEXT_SIZE]; /* of the right shared one */
};

/* `own_path` is the binary's. Like the results, it is as seen from inside some root. */
void debug_files__list(Elf *elf, const char *build_id, const char *own_path,
		       struct debug_files *files);

/* The same for the file that .gnu_debugaltlink names. */
void debug_files__list_shared(struct elf_reader *reader, const char *own_path,
			      struct debug_files *files);

void debug_files__spell_build_id(const uint8_t *id, size_t size, char text[BUILD_ID_TEXT_SIZE]);

uint32_t debug_files__checksum(int fd);
