/* Changes of a CPU's frequency. */
#include "source.h"

SEC("tp_btf/cpu_frequency")
int BPF_PROG(on_cpu_frequency, unsigned int khz, unsigned int cpu)
{
	struct record_source record = { .head = SOURCE_HEAD(cpu_frequency, 0, EDGE_COUNTER, cpu),
					.values = { khz } };

	return source_send(&record, WITH_VALUES(1), RECORD_LOSS_SCHED);
}
