/* Reads parts of an ELF file on demand, so that a large one costs only what is used. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "base/buffer.h"

/* It borrows the first four, and owns the rest. */
struct elf_reader {
	Elf *elf;		 /* for the headers */
	int place;		 /* any descriptor of the file, or -1 if `content` is all */
	const char *root, *path; /* as in struct binary */
	uint64_t size;
	int fd; /* open from the first read to the next rest, or -1 */
	bool is_on_fuse;
	struct buffer content; /* the whole file, if it is in memory */
};

/* Whether all `size` bytes came. It may get stuck, so it belongs in an errand. */
bool elf_reader__read(struct elf_reader *reader, uint64_t offset, void *bytes, size_t size);

/* Where a loaded address is in the file, or 0. */
uint64_t elf_reader__offset_of(const struct elf_reader *reader, uint64_t address);

/* Finds a section whose bytes are all in the file. */
bool elf_reader__find(const struct elf_reader *reader, const char *name, GElf_Shdr *header);
bool elf_reader__holds(const struct elf_reader *reader, const GElf_Shdr *header);

/* A section's bytes and a NUL, for the caller to free. NULL if there are more than `limit`. */
uint8_t *elf_reader__load(struct elf_reader *reader, const GElf_Shdr *header, size_t limit);

/* The text at `offset` in a string table, for the caller to free. NULL if none, or too long. */
char *elf_reader__text(struct elf_reader *reader, const GElf_Shdr *strings, uint64_t offset);

/* Closes the file until the next read. */
void elf_reader__rest(struct elf_reader *reader);
void elf_reader__free(struct elf_reader *reader);
