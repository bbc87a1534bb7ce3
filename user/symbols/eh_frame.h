/* Reads one function's part of .eh_frame at a time, by way of the index in .eh_frame_hdr. */
#pragma once

#include "symbols/elf_reader.h"
#include "symbols/unwind_rule.h"

bool eh_frame__has_index(struct elf_reader *reader);

/* The last start of a function at or before the address, or 0. */
uint64_t eh_frame__function_start(struct elf_reader *reader, uint64_t address);

/* Only for this machine's binaries. */
struct unwind_rule eh_frame__rule(struct elf_reader *reader, uint64_t address);
