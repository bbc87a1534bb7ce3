/* What this kernel and this process's privileges allow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "live/capture/kernel_types.h"
#include "live/sources/source.h"

#define UPROBE_PMU_PATH "/sys/bus/event_source/devices/uprobe/type"

/* BPF_TRACE_UPROBE_MULTI, which is later than the headers that weft builds with. */
#define ATTACH_UPROBE_MULTI 48

struct kernel_support {
	bool ring_buffers;
	bool task_iterator;
	bool sched_tracepoints;
	bool syscall_tracepoints;
	uint32_t sources; /* the set whose tracepoints it has */
	uint32_t absent_source_programs[MAX_SOURCES];
	bool switch_has_state;
	bool resumption_tracepoint;
	bool uprobes;
	bool cookies;
	bool uprobe_multi_links;
	bool sleepable_uprobes;
	bool preemptible_tracepoints; /* unless the preemption mode is none or voluntary */
	bool network_tracepoints;
	bool writeback_tracepoints;
	bool direct_reads;
	/* Distances between per-CPU variables, or 0. */
	int64_t preempt_count_from_rq, timers_from_rq;
};

bool support__has_privilege(void);

/*
 * Whether probes may be set through perf, as they are with --no-inherit or without multi-uprobe
 * links. CAP_PERFMON is enough for that on some kernels, and others want CAP_SYS_ADMIN.
 */
bool support__may_probe_by_perf(void);

/* Whether the memory, mappings and files of other users' processes can be read. */
bool support__may_read_other_users(void);

/* Whether a wake-up by an interrupt can be told from one by the thread that it interrupted. */
bool support__tells_interrupts(const struct kernel_support *support);

void support__deduce(const struct kernel_types *types, struct kernel_support *support);

/* Reads the kernel's BTF for that. Returns -errno, unprinted, if it has none. */
int support__probe(struct kernel_support *support);

extern const char support__privilege_advice[];
extern const char support__perf_probe_advice[];
extern const char support__btf_advice[];
extern const char support__kernel_advice[];
extern const char support__string_advice[];
