/* What a program in sources/ needs. docs/architecture.md says how to add one. */
#pragma once

#include "identity.h"
#include "ring.h"
#include "source_list.h"
#include "tracking.h"

#include <bpf/bpf_tracing.h>

/* The size of a record that has so many values, and no text. */
#define WITH_VALUES(count) (sizeof(struct record) + (count) * sizeof(__s64))
#define WITH_TEXT sizeof(struct record_source)
#define WITH_ACTOR __builtin_offsetof(struct record_source_detail, local)
#define WITH_ADDRESSES sizeof(struct record_source_detail)

#define SOURCE_HEAD(source, kind, edge, owner)                                 \
	{                                                                      \
		.type = RECORD_SOURCE, .flags = (edge),                        \
		.small = SOURCE_CODE(SOURCE_ID_##source, kind), .tid = (owner) \
	}

static __always_inline int source_send(struct record_source *record, __u64 size,
				       enum record_loss loss)
{
	if (!recording)
		return 0;
	record->head.ts = bpf_ktime_get_boot_ns();
	ring_send(&record->head, size, loss);
	return 0;
}

/* For an event that cannot be followed, as when a table is full. */
static __always_inline void source_count_loss(void)
{
	struct cpu_state *cpu_state = this_cpu_state();

	if (cpu_state && recording)
		count_loss(cpu_state, RECORD_LOSS_SOURCES, bpf_ktime_get_boot_ns());
}

/* It means nothing in an interrupt. */
static __always_inline bool current_is_target(void)
{
	return track_current(current_tid()) & TAG_TRACED;
}

static __always_inline void read_actor(struct task_struct *task, struct source_actor *actor)
{
	actor->tid = visible_tid((__u64)task);
	actor->pid = visible_pid(task);
	BPF_CORE_READ_STR_INTO(&actor->name, task, comm);
}

/* A tracepoint's argument, read only on this branch: the verifier refuses one that is not there. */
#define TRACEPOINT_ARG(index)                             \
	({                                                \
		__u64 argument;                           \
		asm volatile("%0 = *(u64 *)(%1 + %2)"     \
			     : "=r"(argument)             \
			     : "r"(ctx), "i"((index)*8)); \
		argument;                                 \
	})
