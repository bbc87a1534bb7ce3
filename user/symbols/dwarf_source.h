/* Files, lines and inlined functions from DWARF, which is read a compilation unit at a time. */
#pragma once

#include "symbols/elf_reader.h"
#include "symbols/source_frames.h"

struct dwarf_source;

/*
 * NULL if there is none to be had. `reader` must outlast it. `shared` reads the file into which dwz
 * moved what several have in common. It may be NULL, and is needed only here.
 */
struct dwarf_source *dwarf_source__create(struct elf_reader *reader, struct elf_reader *shared);
void dwarf_source__destroy(struct dwarf_source *source);

/*
 * Fills the empty `frames`, unless no unit holds the address. The last frame is named only if
 * `names_outermost`.
 */
void dwarf_source__frames(struct dwarf_source *source, uint64_t address, bool names_outermost,
			  struct source_frames *frames);

size_t dwarf_source__memory(const struct dwarf_source *source);
