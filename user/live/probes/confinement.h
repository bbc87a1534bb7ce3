/* Tells whether all that runs during a call of a function can be seen in its file. */
#pragma once

#include "live/probes/imports.h"

/*
 * True if it makes no tail call, and neither it nor anything that it calls makes a syscall, goes
 * through a pointer or to another file, recurses or switches stacks. Such a call always returns.
 * The harmless ones of `imports` are exempt, unless that is NULL.
 */
bool confinement__holds(struct binary *binary, struct imports *imports,
			const struct symbol *function);
