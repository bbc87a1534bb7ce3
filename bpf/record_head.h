/* The kinds of record, and the head that each begins with. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

enum record_type {
	RECORD_SWITCH,
	RECORD_WAKING,
	RECORD_ENTER,
	RECORD_RETURN,
	RECORD_FILTERED_RETURN,
	RECORD_CALL,
	RECORD_TASK,
	RECORD_EXEC,
	RECORD_RENAME,
	RECORD_EXIT,
	RECORD_SOURCE,
	RECORD_GAP_BEGIN,
	RECORD_GAP_END,
	RECORD_PROBE,
	RECORD_SPAN,
	RECORD_MARK,
	RECORD_STACK,
	RECORD_CODE,
	RECORD_RESOURCE,
	RECORD_BELL, /* only wakes the collector */
	/* The collector makes the rest itself. */
	RECORD_OPEN_CALL,
	RECORD_OPEN_SPAN,
	RECORD_LEFT_SPAN,
	RECORD_OPEN_CALLS_END, /* every call that has been open too long is now reported */
	RECORD_CENSUS_BEGIN,
	RECORD_CENSUS_END,
	RECORD_CLOCKS,
	RECORD_MAPPING,
	RECORD_METRICS,
	RECORD_OMISSION, /* a head with an omission_kind in small and a count in tid */
	RECORD_TITLE,	 /* a head with a leader's tid, and then its command line as it is now */
};

struct record {
	__u8 type;
	__u8 flags;
	__u16 small; /* a value that each type names below */
	__u32 tid;
	__u64 ts;
};

_Static_assert(sizeof(struct record) == 16, "every record begins with the head");
