/* Sets up the sources' programs and maps in the BPF object, from their descriptors. */
#pragma once

#include "live/sources/source.h"

struct bpf_object;
struct btf;

/* A bit for each of the source's programs whose optional tracepoint the kernel lacks. */
uint32_t source__absent_programs(const struct source *source, const struct btf *kernel);

/* Before the object is loaded. */
void source__choose(const struct source *source, struct bpf_object *object, bool is_wanted,
		    uint32_t absent_programs);

/* Runs the iterators of the sources that are loaded. Prints any failure. */
int sources__run_iterators(struct bpf_object *object);
