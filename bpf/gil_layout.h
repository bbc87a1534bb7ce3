/*
 * CPython's GIL, as it lies in the copy of a futex's surroundings. Its struct has not changed since
 * 3.2: a head, then a condition and its mutex, then another pair for handing the GIL over.
 */
#pragma once

#include "wait_records.h"

struct gil_head {
	__u64 interval_us;
	__u64 last_holder; /* a thread state */
	__u64 locked;	   /* an int and its padding */
	__u64 switch_count;
};

#define GIL_DEFAULT_INTERVAL_US 5000
#define LOWEST_POINTER 0x10000

#define CONDITION_SIZE 48
#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define MUTEX_SIZE 48
#else
#define MUTEX_SIZE 40
#endif

/* glibc's pthread_cond_t has its two futexes 32 bytes in from 2.41, and 40 before. */
#define NEW_CONDITION_LEAD 32
#define OLD_CONDITION_LEAD 40
/* Before 2.41, a thread that signals may wait here for a group of waiters to leave. */
#define OLD_GROUP_LEAD 16
#define USES_MONOTONIC_CLOCK 2

#define GIL_CONDITION sizeof(struct gil_head)
#define GIL_MUTEX (GIL_CONDITION + CONDITION_SIZE)
#define GIL_SWITCH_CONDITION (GIL_MUTEX + MUTEX_SIZE)
#define GIL_SWITCH_MUTEX (GIL_SWITCH_CONDITION + CONDITION_SIZE)

_Static_assert(GIL_SWITCH_MUTEX <= FUTEX_FAR_LEAD, "the copy must reach the GIL's head");

/*
 * A thread state has its thread's pthread_self at 176 bytes up to 3.10, at 136 in 3.12, and at 152
 * in the others. This much of it is copied behind the futex's surroundings.
 */
#define THREAD_IDS_START 136
#define THREAD_IDS_SIZE 48
#define THREAD_IDS_AT (FUTEX_FAR_LEAD + FUTEX_TAIL)

/* `lead` is how far the futex, rounded down to 8 bytes, would lie into the GIL. */
static inline const struct gil_head *gil_head_at(const struct wait_memory *memory, __u64 lead)
{
	return (const struct gil_head *)(memory->bytes + (FUTEX_FAR_LEAD - lead));
}

/* A condition's flags are in the word before its futexes. */
static inline bool has_monotonic_condition(const struct gil_head *head)
{
	const __u32 *condition = (const __u32 *)(head + 1);

	return (condition[OLD_CONDITION_LEAD / 4 - 1] | condition[NEW_CONDITION_LEAD / 4 - 1]) &
	       USES_MONOTONIC_CLOCK;
}

static inline __attribute__((always_inline)) bool looks_like_gil(const struct wait_memory *memory,
								 __u32 lead)
{
	const struct gil_head *head = gil_head_at(memory, lead);

	if (head->locked > 1 || head->last_holder < LOWEST_POINTER || head->last_holder % 8 ||
	    !head->switch_count)
		return false;
	return head->interval_us == GIL_DEFAULT_INTERVAL_US || has_monotonic_condition(head);
}

/* How far the futex lies into something that looks like a GIL, or 0. The likeliest come first. */
static inline __attribute__((always_inline)) __u32 find_gil_lead(const struct wait_memory *memory)
{
	static const __u8 leads[] = {
		GIL_CONDITION + OLD_CONDITION_LEAD,
		GIL_CONDITION + NEW_CONDITION_LEAD,
		GIL_MUTEX,
		GIL_SWITCH_CONDITION + OLD_CONDITION_LEAD,
		GIL_SWITCH_CONDITION + NEW_CONDITION_LEAD,
		GIL_SWITCH_MUTEX,
		GIL_CONDITION + OLD_GROUP_LEAD,
		GIL_SWITCH_CONDITION + OLD_GROUP_LEAD,
	};

#pragma GCC unroll 8
	for (__u32 i = 0; i < sizeof(leads); i++)
		if (looks_like_gil(memory, leads[i]))
			return leads[i];
	return 0;
}
