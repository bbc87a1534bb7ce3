/* The name of the function that a DWARF entry is an instance of. */
#pragma once

#include "symbols/dwarf_image.h"

/* Enough for any one entry, with a unit's header. */
#define ENTRY_BYTES 2048
#define MAX_UNIT_BYTES (64 * 1024 * 1024)

/* With its namespaces and classes, for the caller to free; or NULL. */
char *dwarf_name__of(struct dwarf_image *image, Dwarf_Die entry);
