#include "live/sources/source.h"

const struct source irq_source = {
	.name = "irq",
	.option = "irqs",
	.help = "Hard and soft interrupts",
	.tracepoint = "irq_handler_entry",
	.programs = {
		{ .name = "on_irq_entry", .skips_are_loss = true },
		{ .name = "on_irq_exit" },
		{ .name = "on_softirq_entry", .skips_are_loss = true },
		{ .name = "on_softirq_exit" },
	},
	.loss = LOSS_IRQS,
	.kinds = {
		{ .track = "interrupts",
		  .owner = OWNER_CPU,
		  .fields = { { .key = "irq" }, { .key = "handled", .only_at_end = true } } },
		{ .track = "interrupts",
		  .owner = OWNER_CPU,
		  .name = "softirq",
		  .fields = { { .key = "vector" } } },
	},
};
