/*
 * Under --min-duration a span is heard of after those inside it. So to limit its depth, a stack
 * remembers how deeply its finished spans nested.
 */
#pragma once

#include "base/buffer.h"
#include "model/names.h"

/* A finished span, with everything inside it. */
struct nest {
	const struct name *name;
	uint64_t begin_ts;
	uint32_t levels;
};

/* The deepest that began at `ts` or later, or one of no levels. */
struct nest nests__deepest_since(const struct buffer *nests, uint64_t ts);

int nests__finish_span(struct buffer *nests, const struct name *name, uint64_t begin_ts);
