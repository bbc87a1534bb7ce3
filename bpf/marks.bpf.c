/* The global functions of marks.h. */
#include "marks.h"

#include "identity.h"

/* Wakes the thread that reads metrics, without waiting for the rings to be interleaved. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} phase_alerts SEC(".maps");

__noinline int descends_from_weft(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;

	for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
		__u32 pid = visible_pid(task);

		if (!pid || pid == settings.own_pid)
			return pid != 0;
		task = BPF_CORE_READ(task, real_parent);
	}
	return false;
}

/* Tells the collector, which would otherwise pair the mark's other end wrongly or wait forever. */
static __always_inline void note_lost_mark(const struct record_mark *record)
{
	struct cpu_state *cpu_state = this_cpu_state();
	bool is_phase = record->kind == MARK_PHASE_BEGIN || record->kind == MARK_PHASE_END;
	bool is_operation = record->kind >= MARK_SUBMIT && record->kind <= MARK_DONE;
	__u32 bit;

	if (!cpu_state || !(is_phase || is_operation))
		return;
	bit = mark_bit(record);
	cpu_state->lost_marks.bits[bounded(bit / 64, LOST_MARK_WORDS - 1)] |= 1ULL << bit % 64;
	cpu_state->lost_marks.last_ts = record->head.ts;
	/* An interrupt may have closed the gap just before the bit was set. */
	count_loss(cpu_state, RECORD_LOSS_UNCOUNTED, record->head.ts);
}

/* A function of its own, so that the record is not on the stack while a task is described. */
__noinline int send_mark(__u32 tid, __u64 address)
{
	struct record_mark record = { .head = { .type = RECORD_MARK, .tid = tid } };

	record.head.ts = bpf_ktime_get_boot_ns();
	/* One that cannot be read goes with no kind, for the collector to count as refused. */
	if (bpf_probe_read_user(&record.version, sizeof(record) - sizeof(record.head),
				(void *)address) ||
	    record.version != MARK_VERSION)
		record.kind = 0;
	if (!send_for_task(&record.head, sizeof(record), RECORD_LOSS_PROBES))
		note_lost_mark(&record);
	if (record.kind == MARK_PHASE_BEGIN || record.kind == MARK_PHASE_END)
		bpf_ringbuf_output(&phase_alerts, &record.kind, sizeof(record.kind), 0);
	return 0;
}
