/* Sets up the sources' programs and maps in the BPF object, from their descriptors. */
#pragma once

#include "live/sources/source.h"

struct bpf_object;

/* Before the object is loaded. `absent_programs` has a bit for each whose tracepoint is missing. */
void source__choose(const struct source *source, struct bpf_object *object, bool is_wanted,
		    uint32_t absent_programs);

/* Runs the iterators of the sources that are loaded. Prints any failure. */
int sources__run_iterators(struct bpf_object *object);
