/* Hooks that send nothing, and only tell the next switch or wake-up what is going on. */
#include "wake_context.h"

#include <bpf/bpf_tracing.h>

SEC("tp_btf/netif_rx")
int BPF_PROG(note_packet)
{
	struct cpu_state *cpu = this_cpu_state();

	if (cpu && !(preempt_count(cpu) & (IN_HARDIRQ_MASK | IN_SOFTIRQ_MASK)))
		cpu->softirq.queued_by = current_tid();
	return 0;
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(note_softirq, unsigned int vector)
{
	struct cpu_state *cpu = this_cpu_state();

	if (!cpu)
		return 0;
	cpu->softirq.vector = vector;
	if (vector == SOFTIRQ_NET_RX) {
		cpu->softirq.delivered_by = cpu->softirq.queued_by;
		cpu->softirq.queued_by = 0;
	}
	return 0;
}

/* It fires just before a writer is made to pause, and also when it is let off. */
SEC("tp_btf/balance_dirty_pages")
int BPF_PROG(note_dirtier)
{
	struct cpu_state *cpu = this_cpu_state();

	if (cpu) {
		cpu->dirtier.tid = current_tid();
		cpu->dirtier.pages = CURRENT_FIELD(nr_dirtied);
		cpu->dirtier.ts = bpf_ktime_get_boot_ns();
	}
	return 0;
}
