/*
 * Under --min-duration a span is reported after those inside it. So to limit its depth, a stack
 * remembers how deeply its finished spans nested.
 */
#pragma once

#include "base/vector.h"
#include "model/names.h"

/* A finished span, with everything inside it. */
struct nest {
	const struct name *name;
	uint64_t begin_ts;
	uint32_t levels;
};

DEFINE_VECTOR(nest_vector, struct nest);

/* The deepest that began at `ts` or later, or one of no levels. */
struct nest nests__deepest_since(const struct nest_vector *nests, uint64_t ts);

int nests__finish_span(struct nest_vector *nests, const struct name *name, uint64_t begin_ts);
