#include "ring.h"

__noinline int report_gap(__u64 now)
{
	struct record_gap_end gap = { .head.type = RECORD_GAP_BEGIN };
	__u32 cpu = bpf_get_smp_processor_id();
	struct cpu_state *cpu_state = bpf_map_lookup_elem(&cpu_states, &cpu);
	void *ring = bpf_map_lookup_elem(&rings, &cpu);

	if (!cpu_state || !ring)
		return false;
	gap.head.ts = cpu_state->gap_start;
	/* A program that interrupted or preempted this one has reported it. */
	if (!gap.head.ts)
		return true;
	if (bpf_ringbuf_output(ring, &gap.head, sizeof(gap.head), BPF_RB_NO_WAKEUP))
		return false;
	/*
	 * Pairs with the second load of gap_start in drain_ring() of user/live/capture/drain.c. The
	 * record is in the ring by now, so a reader that sees the change need not report the gap.
	 */
	cpu_state->gap_start = 0;
	/*
	 * Pairs with count_loss() in ring.h, run by a program that interrupts this one on this CPU.
	 * Its loss is either in the counts that are read below, or opens a new gap.
	 */
	compiler_barrier();
	__builtin_memcpy(gap.lost, cpu_state->lost, sizeof(gap.lost));
	gap.lost_marks = cpu_state->lost_marks;
	gap.head.type = RECORD_GAP_END;
	gap.head.ts = now;
	if (bpf_ringbuf_output(ring, &gap, sizeof(gap), BPF_RB_FORCE_WAKEUP))
		return false;
	/*
	 * Pairs with note_lost_mark() in marks.bpf.c, which stores last_ts after its bit. A mark
	 * that was lost since the copy belongs to the next gap.
	 */
	if (cpu_state->lost_marks.last_ts == gap.lost_marks.last_ts)
		cpu_state->lost_marks = (struct lost_marks){ 0 };
	return true;
}

__noinline int ring_bell(void)
{
	struct record bell = { .type = RECORD_BELL, .ts = bpf_ktime_get_boot_ns() };
	__u32 cpu = bpf_get_smp_processor_id();
	void *ring = bpf_map_lookup_elem(&rings, &cpu);

	return ring && !bpf_ringbuf_output(ring, &bell, sizeof(bell), BPF_RB_FORCE_WAKEUP);
}

/* A frame of its own keeps the copy off the stack while a task is described, where none is left. */
__noinline int ring_send_words(__u64 first, __u64 second, __u64 third, __u64 fourth,
			       __u64 kind_and_size)
{
	union slot slot = { .words = { first, second, third, fourth } };
	__u64 kind = kind_and_size >> 32, size = (__u32)kind_and_size;

	/* Keeps the compiler from testing one copy of each and using another. */
	asm volatile("" : "+r"(kind), "+r"(size));
	if (kind >= RECORD_LOSS_KINDS || size > sizeof(slot) || !size)
		return false;
	return ring_send(&slot.head, size, kind);
}
