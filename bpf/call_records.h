/* The rules by which syscalls are recorded, and their records. */
#pragma once

#include "record_head.h"

#define SYSCALL_NR_LIMIT 512
#define NO_SYSCALL (-1)

/* In place of restart_syscall's number, for a blocked task: the wait that it goes on with. */
#define RESUMED_POLL (-2)
#define RESUMED_FUTEX (-3)
#define RESUMED_SLEEP (-4)

enum syscall_abi {
	ABI_NATIVE,
	ABI_COMPAT,
	ABI_COUNT,
};

/* Argument positions count from 1; 0 means that the call has no such argument. */
struct syscall_rule {
	__u8 flags;
	__u8 fd_arg;
	__u8 size_arg;
	__u8 path_arg;
};

#define RULE_RECORD 0x01
#define RULE_EXEC 0x02
#define RULE_POLLS 0x04 /* size_arg counts descriptors, and with none the call is a sleep */
#define RULE_RESUMES 0x08

/* Flags of every record that describes a syscall or a blocked task. */
#define CALL_COMPAT 0x01
#define CALL_POLLS_NOTHING 0x02
#define CALL_IO_WAIT 0x04

struct call_args {
	__s32 nr;
	__s32 fd;
	__u64 size;
};

struct record_enter {
	struct record head;
	struct call_args args;
	char path[];
};

/* The task has a seccomp filter, so the call may have had no entry. small is its number. */
#define RETURN_IS_FILTERED 0x08

/* The path is here when it was not yet in memory at the entry. */
struct record_return {
	struct record head;
	__s64 result;
	char path[];
};

/*
 * With a minimum duration: a whole call, or as RECORD_OPEN_CALL one that is still going.
 * RECORD_FILTERED_RETURN is a return with its call's arguments, and has no start or args.nr.
 */
struct record_call {
	struct record head;
	struct call_args args;
	__u64 start_ts;
	__s64 result;
	char path[];
};

/* A task's entry in the map of calls that wait to be measured. */
struct held_call {
	__u64 start_ts; /* 0 between calls */
	struct call_args args;
	__u64 path_address;
	__u32 tid;
	__u32 visible_tid;
	__u32 flags;
	__u32 padding;
};

_Static_assert(sizeof(struct record_enter) == 32, "a hot record grew");
_Static_assert(sizeof(struct record_return) == 24, "a hot record grew");
