/* Unwind rules and names for the code in modules, read once each and kept in bounded memory. */
#pragma once

#include "live/stacks/modules.h"

/* It lasts until module_code__trim(). NULL if the file cannot be read, or has changed. */
const struct known_code *module_code__at(struct modules *modules, struct module *module,
					 uint64_t file_offset);

/* Drops what was used longest ago, if too much is held. */
void module_code__trim(struct modules *modules);
