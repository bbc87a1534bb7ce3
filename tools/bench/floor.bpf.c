/* Programs that return at once: what any BPF tracer pays before it does anything. */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

/* The second build adds the one thing that no tracer of events can do without. */
#ifdef READS_CLOCK
#define LEAST_WORK() bpf_ktime_get_boot_ns()
#else
#define LEAST_WORK()
#endif

#define EMPTY(section, name)    \
	SEC(section)            \
	int name(void *context) \
	{                       \
		LEAST_WORK();   \
		return 0;       \
	}

EMPTY("tp_btf/sys_enter", syscalls_enter)
EMPTY("tp_btf/sys_exit", syscalls_exit)
EMPTY("tp_btf/sched_switch", sched_switch)
EMPTY("tp_btf/sched_waking", sched_waking)
EMPTY("perf_event", timer_sample)
EMPTY("uprobe", probe_enter)
EMPTY("uretprobe", probe_return)
