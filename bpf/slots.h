/*
 * The four hot records skip the BPF ring buffer and its lock. They go straight into this CPU's
 * ring of slots, which the collector has mapped. When that is full or in use they take the usual
 * way, so only that way can lose a record.
 *
 * Only programs on this CPU write its slots, and one thread reads them, in drain_slots() of
 * user/live/capture/drain.c. There is no fence here, because x86-64 keeps a store behind earlier
 * loads and stores. On other architectures count_slots() in user/live/capture/setup.c gives 0.
 */
#pragma once

#include "ring.h"

/* The collector sizes this to all CPUs' slots. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, union slot);
} slots SEC(".maps") __weak;

/*
 * Returns whether the caller is now this CPU's only writer. One program may interrupt or preempt
 * another, so each sets its own flag before it reads the others'. That store pairs with the loads
 * in the other program's take_turn(): at least one of the two sees the other's flag and gives way.
 * Both run on one CPU, so volatile is all the ordering that it takes.
 */
static __always_inline bool take_turn(volatile struct cpu_state *cpu_state, enum slot_writer writer)
{
	__u32 others = 0;

	if (unlikely(cpu_state->writing[writer]))
		return false;
	cpu_state->writing[writer] = 1;
#pragma unroll
	for (__u32 other = 0; other < SLOT_WRITERS; other++)
		others |= other == writer ? 0 : cpu_state->writing[other];
	if (unlikely(others))
		cpu_state->writing[writer] = 0;
	return !others;
}

/* slot_tail is read only when the slots seem full, so its cache line seldom moves between CPUs. */
static __always_inline bool has_free_slot(volatile struct cpu_state *cpu_state, __u32 head,
					  __u32 count)
{
	if (likely(head - cpu_state->last_seen_tail < count))
		return true;
	/*
	 * Pairs with the release store of slot_tail in drain_slots(), which comes after it has
	 * copied the slots out. So no slot is overwritten while it is being read.
	 */
	cpu_state->last_seen_tail = cpu_state->slot_tail;
	return head - cpu_state->last_seen_tail < count;
}

/* `size` is a constant. Returns false during a gap too, since only ring_send can close one. */
static __always_inline bool slots_send(const struct record *record, __u64 size,
				       enum slot_writer writer)
{
	__u32 cpu = bpf_get_smp_processor_id(), count = settings.slot_count, head, index;
	volatile struct cpu_state *cpu_state = bpf_map_lookup_elem(&cpu_states, &cpu);
	union slot *slot = NULL;

	if (unlikely(!count || !cpu_state || cpu_state->gap_start || !take_turn(cpu_state, writer)))
		return false;
	head = cpu_state->slot_head;
	index = cpu * count + (head & (count - 1));
	if (likely(has_free_slot(cpu_state, head, count)))
		slot = bpf_map_lookup_elem(&slots, &index);
	if (likely(slot)) {
		__builtin_memcpy(slot, record, size);
		/*
		 * Publishes the slot. Pairs with the acquire load of slot_head in drain_slots(): a
		 * reader that sees the new head sees the whole record.
		 */
		compiler_barrier();
		cpu_state->slot_head = ++head;
	}
	/* Pairs with the loads in take_turn(), so that the next writer starts from the new head. */
	cpu_state->writing[writer] = 0;
	if (unlikely(slot && !(head & (count / SLOT_BELLS - 1))))
		ring_bell();
	return slot;
}

/*
 * Returns whether the record went either way. The ring gets it by value, so that the compiler can
 * keep the caller's in registers: whole words load slowly just after their fields have been stored.
 */
static __always_inline bool send_hot(const struct record *record, __u64 size,
				     enum slot_writer writer, enum record_loss kind)
{
	union slot copy = {};

	if (likely(slots_send(record, size, writer)))
		return true;
	__builtin_memcpy(&copy, record, size);
	return ring_send_words(copy.words[0], copy.words[1], copy.words[2], copy.words[3],
			       (__u64)kind << 32 | size);
}
