#pragma once

#include "symbols/binary.h"

/* Fills in the binary's symbols and traits with whatever can be read. */
void elf_symbols__load(struct binary *binary);
