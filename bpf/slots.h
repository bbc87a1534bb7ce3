/*
 * The four hot records skip the BPF ring buffer and its lock. They go straight into this CPU's
 * ring of slots, which the collector has mapped. When that is full or in use they take the usual
 * way, so only that way can lose a record.
 */
#pragma once

#include "ring.h"

#define compiler_barrier() asm volatile("" ::: "memory")

/* The collector sizes this to all CPUs' slots. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, union slot);
} slots SEC(".maps") __weak;

/* Tells the collector that the slots are filling. */
int ring_bell(void);

/* One program may interrupt or preempt another on a CPU, so each says so before it looks. */
static __always_inline bool take_turn(volatile struct cpu_state *state, enum slot_writer writer)
{
	__u32 others = 0;

	if (unlikely(state->writing[writer]))
		return false;
	state->writing[writer] = 1;
#pragma unroll
	for (__u32 other = 0; other < SLOT_WRITERS; other++)
		others |= other == writer ? 0 : state->writing[other];
	if (unlikely(others))
		state->writing[writer] = 0;
	return !others;
}

/* The consumer's line is read only when the slots seem full, so it seldom moves between CPUs. */
static __always_inline bool has_free_slot(volatile struct cpu_state *state, __u32 head)
{
	if (likely(head - state->last_seen_tail < settings.slot_count))
		return true;
	state->last_seen_tail = state->slot_tail;
	return head - state->last_seen_tail < settings.slot_count;
}

/* `size` is a constant. An open gap is for ring_send to close. */
static __always_inline bool slots_send(const struct record *record, __u64 size,
				       enum slot_writer writer)
{
	__u32 cpu = bpf_get_smp_processor_id(), head, index;
	volatile struct cpu_state *state = bpf_map_lookup_elem(&cpu_states, &cpu);
	union slot *slot = NULL;

	if (unlikely(!settings.slot_count || !state || state->gap_start ||
		     !take_turn(state, writer)))
		return false;
	head = state->slot_head;
	index = cpu * settings.slot_count + (head & (settings.slot_count - 1));
	if (has_free_slot(state, head))
		slot = bpf_map_lookup_elem(&slots, &index);
	if (likely(slot)) {
		__builtin_memcpy(slot, record, size);
		compiler_barrier();
		state->slot_head = ++head;
	}
	state->writing[writer] = 0;
	if (unlikely(slot && !(head & (settings.slot_count / SLOT_BELLS - 1))))
		ring_bell();
	return slot;
}
