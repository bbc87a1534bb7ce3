/* Hard and soft interrupts. They belong to CPUs, so no target narrows them. */
#include "ring.h"

#include <bpf/bpf_tracing.h>

#define KERNEL_IRQ_HANDLED 1

static __always_inline int send_edge(enum record_type type, __u32 number, __u8 flags)
{
	struct record record = { .type = type, .flags = flags, .tid = number };

	if (!recording)
		return 0;
	record.ts = bpf_ktime_get_boot_ns();
	ring_send(&record, sizeof(record), RECORD_LOSS_IRQS);
	return 0;
}

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(on_irq_entry, int irq, struct irqaction *action)
{
	struct record_irq record = { .head = { .type = RECORD_IRQ_BEGIN, .tid = irq } };

	if (!recording)
		return 0;
	bpf_probe_read_kernel_str(record.name, sizeof(record.name), action->name);
	record.head.ts = bpf_ktime_get_boot_ns();
	ring_send(&record.head, sizeof(record), RECORD_LOSS_IRQS);
	return 0;
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(on_irq_exit, int irq, struct irqaction *action, int result)
{
	return send_edge(RECORD_IRQ_END, irq, result & KERNEL_IRQ_HANDLED ? IRQ_HANDLED : 0);
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(on_softirq_entry, unsigned int vector)
{
	return send_edge(RECORD_IRQ_BEGIN, vector, IRQ_SOFT);
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(on_softirq_exit, unsigned int vector)
{
	return send_edge(RECORD_IRQ_END, vector, IRQ_SOFT);
}
