/* Changes of a CPU's frequency. */
#include "ring.h"

#include <bpf/bpf_tracing.h>

SEC("tp_btf/cpu_frequency")
int BPF_PROG(on_cpu_frequency, unsigned int khz, unsigned int cpu)
{
	struct record record = { .type = RECORD_CPU_FREQUENCY, .small = cpu, .tid = khz };

	if (!recording)
		return 0;
	record.ts = bpf_ktime_get_boot_ns();
	ring_send(&record, sizeof(record), RECORD_LOSS_SCHED);
	return 0;
}
