/* Sends records to this CPU's ring, and accounts for those that do not fit. */
#pragma once

#include "shared.h"

static __always_inline struct cpu_state *this_cpu_state(void)
{
	__u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&cpu_states, &cpu);
}

/*
 * The store to gap_start pairs with the first load of it in drain_ring() of
 * user/live/capture/drain.c, which is how the collector learns of a gap that no record follows.
 * The count goes up first, for report_gap() to read.
 */
static __always_inline void count_loss(struct cpu_state *cpu_state, enum record_loss kind, __u64 ts)
{
	if (kind != RECORD_LOSS_UNCOUNTED)
		__sync_fetch_and_add(&cpu_state->lost[kind], 1);
	if (!cpu_state->gap_start)
		cpu_state->gap_start = ts;
}

/* Sends the begin and end of this CPU's gap. Returns whether they fitted. */
int report_gap(__u64 now);

/* Wakes the collector, to tell it that the slots are filling. */
int ring_bell(void);

/* As ring_send, for a record that fits a slot. A function takes five arguments at most. */
int ring_send_words(__u64 first, __u64 second, __u64 third, __u64 fourth, __u64 kind_and_size);

/* The collector is woken by the amount written, never by each record. */
static __always_inline bool ring_write(struct record *record, __u64 size, enum record_loss kind,
				       bool may_end_gap)
{
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_state *cpu_state = bpf_map_lookup_elem(&cpu_states, &cpu);
	void *ring = bpf_map_lookup_elem(&rings, &cpu);
	__u64 flags = BPF_RB_NO_WAKEUP;

	if (!cpu_state || !ring)
		return false;
	if (unlikely(cpu_state->gap_start) && !(may_end_gap && report_gap(record->ts)))
		goto lost;
	cpu_state->unsignalled_bytes +=
		kind == RECORD_LOSS_SAMPLES ? size / settings.stack_discount : size;
	if (cpu_state->unsignalled_bytes >= settings.wakeup_bytes) {
		cpu_state->unsignalled_bytes = 0;
		flags = BPF_RB_FORCE_WAKEUP;
	}
	if (!bpf_ringbuf_output(ring, record, size, flags))
		return true;
lost:
	count_loss(cpu_state, kind, record->ts);
	return false;
}

static __always_inline bool ring_send(struct record *record, __u64 size, enum record_loss kind)
{
	return ring_write(record, size, kind, true);
}
