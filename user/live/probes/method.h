/* Chooses how to see a function's return, where the user has not said. */
#pragma once

#include "live/probes/conditions.h"
#include "live/probes/exits.h"
#include "live/probes/imports.h"

enum probe_method {
	BY_ENTRY_ONLY,
	BY_EXIT_INSTRUCTIONS,
	BY_RETURN_PROBE,
};

/* `imports` are those of the function's file. `shape` is NULL if its code is not understood. */
enum probe_method probe_method__choose(const struct probe_conditions *conditions,
				       struct imports *imports, const struct symbol *function,
				       const struct function_shape *shape);

/* The kernel calls a program's entry with no return address. */
static inline bool probe_method__has_no_caller(const struct binary *binary,
					       const struct symbol *function)
{
	return function->address == binary->header.e_entry;
}
