/* The maps and variables that more than one program uses. shared.bpf.c defines the variables. */
#pragma once

#include "kernel.h"
#include "tag_table.h"

extern const volatile struct settings settings;
extern volatile __u32 recording;

struct ring {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
};

/* The collector sizes this and cpu_states to the possible CPUs. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, struct ring);
} rings SEC(".maps") __weak;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpu_states SEC(".maps") __weak;

/* Keyed by the task's address, which exec leaves alone even when it changes the tid. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct held_call);
} held_calls SEC(".maps") __weak;

/*
 * One slot per program. A tracepoint's program never runs twice at once on a CPU, even if it is
 * preempted, but two different ones may. A uprobe's can, so it must keep its records on its stack.
 */
enum scratch_slot {
	SCRATCH_ENTER,
	SCRATCH_RETURN,
	SCRATCH_EXEC,
	SCRATCH_SLOTS,
};

/* The largest is a call with two paths. */
struct scratch {
	__u64 words[(sizeof(struct record_call) + sizeof(struct call_details)) / 8 +
		    2 * RECORD_PATH_MAX / 8];
};

/* Room for records that are too big for the stack. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, SCRATCH_SLOTS);
	__type(key, __u32);
	__type(value, struct scratch);
} scratch SEC(".maps") __weak;

static __always_inline void *scratch_space(__u32 slot)
{
	return bpf_map_lookup_elem(&scratch, &slot);
}
