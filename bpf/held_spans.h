/* With a minimum duration, a function's entry waits in the kernel until its length is known. */
#pragma once

#include "shared.h"

/* It evicts nothing: a call that finds no room is counted, and leftovers are swept out. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct held_span_key);
	__type(value, struct record_probe);
} held_spans SEC(".maps") __weak;

/* Of struct departure. The collector reads it before each round of interleaving. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} departures SEC(".maps") __weak;

/* Call it before stamping the exit or the exec. `tid` is the one that the thread had until now. */
static __always_inline void leave_held_spans(struct task_struct *task, __u32 tid, bool is_last)
{
	struct departure departure = { .tid = tid, .ended_pid = is_last ? task->tgid : 0 };

	if (!settings.holds_spans)
		return;
	departure.ts = bpf_ktime_get_boot_ns();
	bpf_ringbuf_output(&departures, &departure, sizeof(departure), BPF_RB_NO_WAKEUP);
}
