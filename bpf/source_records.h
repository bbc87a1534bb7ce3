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

/* A value that was not measured. It becomes no argument. */
#define SOURCE_UNKNOWN (-0x7fffffffffffffffLL - 1)

/* The thread behind something that may outlive it, as weft's PID namespace numbers it. */
struct source_actor {
	__u32 tid, pid; /* 0 if there is none */
	char name[16];
};

/* It travels as bytes, and is spelled out by the collector. IPv4 is mapped into IPv6. */
struct source_address {
	__u32 words[4];
	__u16 port; /* in host order; 0 if the address is unknown or withheld */
	__u16 unused;
};

/* The long form of the record. */
struct record_source_detail {
	struct record_source source;
	__u64 key; /* pairs the begin and end of a slice that may overlap others */
	struct source_actor actor;
	struct source_address local, peer;
};
