/* The sources' tracks that Perfetto knows as kernel events, and so draws in a way of its own. */
#pragma once

#include "base/arena.h"
#include "formats/perfetto/schema.h"

bool native_sources__have(const struct event *event);

/* For an event that has such a form. NULL if out of memory. */
Pf__KernelEvent *native_sources__encode(struct arena *arena, const struct event *event);

#define MAX_NATIVE_ARGS 2

/* Returns false for a message of any other kind. `source` then points to `args`. */
bool native_sources__decode(const Pf__KernelEvent *message, struct names *names,
			    struct source_event *source, struct arg args[MAX_NATIVE_ARGS]);
