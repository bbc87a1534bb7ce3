/* Keeps the board of activity under --sched none, where on_switch does not. */
#include "activity.h"

#include <bpf/bpf_tracing.h>

SEC("tp_btf/sched_switch")
int BPF_PROG(on_unrecorded_switch, bool preempted, struct task_struct *prev,
	     struct task_struct *next)
{
	note_activity(prev, next);
	return 0;
}
