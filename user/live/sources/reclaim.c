#include "live/sources/source.h"
#include "model/source_terms.h"

#define PROGRAM(function, tracepoint)                                                           \
	{                                                                                       \
		.name = (function), .skips_are_loss = true, .optional_tracepoint = (tracepoint) \
	}

const struct source reclaim_source = {
	.name = "reclaim",
	.tracepoint = "mm_vmscan_direct_reclaim_begin",
	.feature = "stalls for memory, for --events reclaim",
	.advice = "they need a kernel built with CONFIG_BPF_EVENTS=y",
	/* A kernel without memory cgroups or compaction has no such stalls to miss. */
	.programs = {
		PROGRAM("on_reclaim_begin", NULL),
		PROGRAM("on_reclaim_end", NULL),
		PROGRAM("on_cgroup_reclaim_begin", "mm_vmscan_memcg_reclaim_begin"),
		PROGRAM("on_cgroup_reclaim_end", "mm_vmscan_memcg_reclaim_end"),
		PROGRAM("on_compaction_begin", "mm_compaction_begin"),
		PROGRAM("on_compaction_end", "mm_compaction_end"),
	},
	.loss = LOSS_SOURCES,
	.kinds = {
		{ .track = RECLAIM_TRACK,
		  .owner = OWNER_THREAD,
		  .name = "direct reclaim",
		  .fields = { { .key = KEY_PAGES, .only_at_end = true } } },
		{ .track = RECLAIM_TRACK,
		  .owner = OWNER_THREAD,
		  .name = "cgroup reclaim",
		  .fields = { { .key = KEY_PAGES, .only_at_end = true } } },
		{ .track = RECLAIM_TRACK, .owner = OWNER_THREAD, .name = "compaction" },
	},
};
