/*
 * Attaches programs through perf events, on kernels that would preempt them on raw tracepoints.
 * bpf/hooks.h has the reason.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum hook {
	HOOK_SYSCALL_ENTRY,
	HOOK_SYSCALL_EXIT,
	HOOK_EXEC,
	HOOK_EXIT,
	HOOK_RENAME,
	HOOK_COUNT,
};

enum hook_way {
	HOOKS_RAW,	   /* this kernel does not preempt them */
	HOOKS_BY_PERF,	   /* it would */
	HOOKS_RAW_AT_RISK, /* it may, and weft lacks the rights to use perf */
};

struct hooks {
	enum hook_way way;
	uint32_t event_ids[HOOK_COUNT]; /* with HOOKS_BY_PERF */
};

/* `are_preemptible` is what the kernel's build allows; its preemption mode is found out here. */
struct hooks hooks__choose(bool are_preemptible);

/* Returns the descriptor that holds the program there, or -errno. */
int hooks__attach(const struct hooks *hooks, enum hook hook, int program_fd);

/*
 * While a thread reads or changes a map by syscall, the kernel skips perf's programs on its CPU,
 * also for whoever preempts it. Between these two, if hooks go by perf, no ordinary task can.
 * The first returns whether it raised the thread's priority.
 */
bool hooks__begin_map_access(enum hook_way way);
void hooks__end_map_access(bool was_raised);

extern const char hooks__risk_advice[];
