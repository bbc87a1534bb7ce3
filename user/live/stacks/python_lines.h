/* Decodes the line table of a Python code object. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

/* `position` is in bytes. Gives 0 if the table is damaged or ends before it. */
uint32_t python_lines__find(uint32_t version, struct bytes table, int32_t first_line,
			    int32_t position);
