/* The record of an optional source. */
#pragma once

#include "record_head.h"

#define SOURCE_VALUES 4
#define SOURCE_TEXT_SIZE 32

enum source_edge {
	EDGE_BEGIN,
	EDGE_END,
	EDGE_INSTANT,
	EDGE_COUNTER, /* its value is the first */
	EDGE_KINDS,
};

/* Which source, and which of the kinds in its descriptor. */
#define SOURCE_KIND_BITS 8
#define SOURCE_CODE(source, kind) ((source) << SOURCE_KIND_BITS | (kind))

/*
 * flags is the edge, small a SOURCE_CODE, and tid the track's thread or CPU. The text names the
 * track's device or cgroup, or else the slice. The record may stop after any value; the rest is 0.
 */
struct record_source {
	struct record head;
	__s64 values[SOURCE_VALUES];
	char text[SOURCE_TEXT_SIZE];
};
