/* What this kernel and this process's privileges allow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"
#define UPROBE_PMU_PATH "/sys/bus/event_source/devices/uprobe/type"

struct kernel_support {
	bool ring_buffers;
	bool task_iterator;
	bool sched_tracepoints;
	bool syscall_tracepoints;
	bool cpu_frequency;
	bool switch_has_state;
	bool uprobes;
	bool cookies;
	bool uprobe_multi_links;
	bool sleepable_uprobes;
	int64_t preempt_count_from_rq;
};

bool support__has_privilege(void);

/* Reads the kernel's BTF. Returns -errno, unprinted, if it has none. */
int support__probe(struct kernel_support *support);

extern const char support__privilege_advice[];
extern const char support__btf_advice[];
extern const char support__kernel_advice[];
extern const char support__string_advice[];
