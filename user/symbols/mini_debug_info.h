/* MiniDebugInfo: a small ELF file of function names, kept by xz in the section .gnu_debugdata. */
#pragma once

#include "symbols/elf_reader.h"

/* Fills the empty `file`, and returns whether there was a whole one. */
bool mini_debug_info__unpack(struct elf_reader *reader, struct buffer *file);
