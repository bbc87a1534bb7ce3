/* Which syscalls to record: the value of --syscalls. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "live/syscalls/table.h"
#include "records.h"

/* A zeroed struct selects none. */
struct syscall_selection {
	bool any;
	bool beyond_table;
	bool chosen[ABI_COUNT][SYSCALL_NR_LIMIT];
	/* As it was given, for traces from other machines. */
	bool named[MAX_SYSCALL_NAMES], numbered[SYSCALL_NR_LIMIT];
};

/* Adds `all`, `none`, or a list of names, numbers and %classes. Prints what is wrong with it. */
int syscall_selection__parse(struct syscall_selection *selection, const char *list);

static inline bool syscall_selection__has(const struct syscall_selection *selection, bool compat,
					  int32_t nr)
{
	return nr >= 0 && nr < SYSCALL_NR_LIMIT ? selection->chosen[compat][nr]
						: selection->beyond_table;
}

/* For a call in a trace, by its name without "sys_". A listed number is that machine's. */
bool syscall_selection__has_name(const struct syscall_selection *selection, const char *name,
				 bool is_arm64);

/* Tells the BPF programs what to record and where each call has its arguments. */
void syscall_selection__write_rules(const struct syscall_selection *selection, bool with_paths,
				    struct settings *settings);
