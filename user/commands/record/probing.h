/* Plans a recording's probes, without getting stuck on a target or on its files. */
#pragma once

#include "commands/record/record_options.h"
#include "commands/record/targets.h"

/*
 * Fills in the plan in `options`, whose names are interned in `*names`. If planning gets stuck, it
 * keeps those and sets `*names` to NULL. `targets` and `command_path` may be NULL.
 */
int probing__plan(struct record_options *options, const struct targets *targets,
		  const char *command_path, struct names **names);
