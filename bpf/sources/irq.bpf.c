/* Hard and soft interrupts. They belong to CPUs, so no target narrows them. */
#include "source.h"

#define KERNEL_IRQ_HANDLED 1

/* The kinds of user/live/sources/irq.c. */
enum {
	HARD,
	SOFT
};

#define HEAD(kind, edge) SOURCE_HEAD(irq, kind, edge, bpf_get_smp_processor_id())

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(on_irq_entry, int irq, struct irqaction *action)
{
	struct record_source record = { .head = HEAD(HARD, EDGE_BEGIN), .values = { irq } };

	bpf_probe_read_kernel_str(record.text, sizeof(record.text), action->name);
	return source_send(&record, WITH_TEXT, RECORD_LOSS_IRQS);
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(on_irq_exit, int irq, struct irqaction *action, int result)
{
	struct record_source record = { .head = HEAD(HARD, EDGE_END),
					.values = { irq, result & KERNEL_IRQ_HANDLED } };

	return source_send(&record, WITH_VALUES(2), RECORD_LOSS_IRQS);
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(on_softirq_entry, unsigned int vector)
{
	struct record_source record = { .head = HEAD(SOFT, EDGE_BEGIN), .values = { vector } };

	return source_send(&record, WITH_VALUES(1), RECORD_LOSS_IRQS);
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(on_softirq_exit, unsigned int vector)
{
	struct record_source record = { .head = HEAD(SOFT, EDGE_END), .values = { vector } };

	return source_send(&record, WITH_VALUES(1), RECORD_LOSS_IRQS);
}
