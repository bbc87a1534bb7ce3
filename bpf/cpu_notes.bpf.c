/* Hooks that send nothing, and only tell the next switch or wake-up what is going on. */
#include "wake_context.h"

#include <bpf/bpf_tracing.h>

SEC("tp_btf/netif_rx")
int BPF_PROG(note_packet)
{
	struct cpu_notes *notes = this_cpu_notes();

	if (notes && !(preempt_count() & (IN_HARDIRQ_MASK | IN_SOFTIRQ_MASK)))
		notes->queued_by = current_tid();
	return 0;
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(note_softirq, unsigned int vector)
{
	struct cpu_notes *notes = this_cpu_notes();

	if (!notes)
		return 0;
	notes->softirq_vector = vector;
	if (vector == SOFTIRQ_NET_RX) {
		notes->delivered_by = notes->queued_by;
		notes->queued_by = 0;
	}
	return 0;
}

/* It fires just before a writer is made to pause, and also when it is let off. */
SEC("tp_btf/balance_dirty_pages")
int BPF_PROG(note_dirtier)
{
	struct cpu_notes *notes = this_cpu_notes();

	if (notes) {
		notes->dirtier = current_tid();
		notes->dirtied_pages = CURRENT_FIELD(nr_dirtied);
		notes->dirtied_ts = bpf_ktime_get_boot_ns();
	}
	return 0;
}
