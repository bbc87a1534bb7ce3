/*
 * Gives libdw a file's DWARF without reading all of it, as libdw itself would. The sections are
 * laid out in untouched memory, which costs nothing, and the large ones are filled in as they are
 * needed.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_reader.h"

enum dwarf_content {
	CONTENT_UNWIND_TABLE,
	CONTENT_SOURCE_ON_DEMAND, /* .debug_info, .debug_line and .debug_str wait for a fill */
	CONTENT_SOURCE_AT_ONCE,	  /* so the reader may go */
};

struct dwarf_image;

/* NULL if there is none, or if it is damaged or too large. */
struct dwarf_image *dwarf_image__create(struct elf_reader *reader, enum dwarf_content content);
void dwarf_image__destroy(struct dwarf_image *image);

/* NULL if libdw refuses it. It lasts until the image goes or is restarted. */
Dwarf *dwarf_image__dwarf(struct dwarf_image *image);

/* Frees all that libdw has parsed, which it never does by itself. */
void dwarf_image__restart(struct dwarf_image *image);

/* Where a section is, filled or not. Empty if it is missing. */
struct bytes dwarf_image__section(const struct dwarf_image *image, const char *name);

/* Fills in up to `size` bytes at a place in any section. Other memory is left alone. */
bool dwarf_image__fill(struct dwarf_image *image, const void *place, size_t size);

/* Fills in a text that libdw points to, and gives it; or NULL. */
const char *dwarf_image__fill_text(struct dwarf_image *image, const char *text);

/* Empties what was filled in, if that is much. */
void dwarf_image__trim(struct dwarf_image *image);

size_t dwarf_image__memory(const struct dwarf_image *image);
