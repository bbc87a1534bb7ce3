/* What a program in sources/ needs. docs/architecture.md says how to add one. */
#pragma once

#include "ring.h"
#include "source_list.h"

#include <bpf/bpf_tracing.h>

/* The size of a record that has so many values, and no text. */
#define WITH_VALUES(count) (sizeof(struct record) + (count) * sizeof(__s64))
#define WITH_TEXT sizeof(struct record_source)

#define SOURCE_HEAD(source, kind, edge, owner)                                 \
	{                                                                      \
		.type = RECORD_SOURCE, .flags = (edge),                        \
		.small = SOURCE_CODE(SOURCE_ID_##source, kind), .tid = (owner) \
	}

static __always_inline int source_send(struct record_source *record, __u64 size,
				       enum record_loss loss)
{
	if (!recording)
		return 0;
	record->head.ts = bpf_ktime_get_boot_ns();
	ring_send(&record->head, size, loss);
	return 0;
}
