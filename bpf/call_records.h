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

/* What a call's one further pointer leads to. */
enum call_extra {
	EXTRA_NONE,
	EXTRA_PATH,
	EXTRA_ADDRESS, /* its length is the next argument */
	EXTRA_MESSAGE, /* the address in a struct msghdr */
	EXTRA_TIME,
	EXTRA_FUTEX_TIME, /* a time only in the operations that wait */
	EXTRA_OPEN_HOW,
	EXTRA_CLONE_ARGS,
	/* The call itself writes the rest. */
	EXTRA_ADDRESS_OUT, /* the next argument points to its length */
	EXTRA_MESSAGE_OUT,
	EXTRA_PAIR,
	EXTRA_STATUS,
};

#define FIRST_OUTPUT_EXTRA EXTRA_ADDRESS_OUT
#define MAX_ADDRESS_SIZE 128

struct detail_rule {
	__u8 file_arg, file2_arg;
	__u8 extra_arg;
	__u8 extra; /* enum call_extra */
};

/* Argument positions count from 1; 0 means that the call has no such argument. */
struct syscall_rule {
	__u8 flags;
	__u8 fd_arg;
	__u8 size_arg;
	__u8 path_arg;
	struct detail_rule details;
};

#define RULE_RECORD 0x01
#define RULE_EXEC 0x02
#define RULE_POLLS 0x04 /* size_arg counts descriptors, and with none the call is a sleep */
#define RULE_RESUMES 0x08
#define RULE_BRIEF 0x10 /* all that it has is a descriptor to name, and perhaps a size */
#define RULE_DETAILED 0x20
#define RULE_MAKES_FD 0x40
#define RULE_HAS_OUTPUT 0x80

/* Flags of every record that describes a syscall or a blocked task. */
#define CALL_COMPAT 0x01
#define CALL_POLLS_NOTHING 0x02
#define CALL_IO_WAIT 0x04

struct call_args {
	__s32 nr;
	__s32 fd;
	__u64 size;
};

#define CALL_REGISTERS 6

/* In an entry, a return or a whole call: `path` begins with a struct call_details. */
#define CALL_HAS_DETAILS 0x10

/* The path and the extra's bytes follow it. A size is 0 for what was not read. */
struct call_details {
	__u64 values[CALL_REGISTERS];
	__u64 file, file2, made_file; /* keys of resources, or 0 */
	__u16 path_size, extra_size;
	__u32 address_room; /* the size of the buffer that the call will write an address into */
};

/* How many bytes an extra has, or 0 if that varies or there is none to read. */
static inline __attribute__((always_inline)) __u32 call_extra_size(__u32 extra,
								   const struct call_details *call)
{
	/* FUTEX_WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2. */
	const __u64 timed_futex_ops = 1 << 0 | 1 << 6 | 1 << 9 | 1 << 11 | 1 << 13;
	__u64 futex_op = call->values[1] & 0x7f;

	switch (extra) {
	case EXTRA_FUTEX_TIME:
		return futex_op < 64 && (timed_futex_ops >> futex_op & 1) ? 16 : 0;
	case EXTRA_TIME:
		return 16;
	case EXTRA_OPEN_HOW:
		return 24;
	case EXTRA_CLONE_ARGS:
		return 40; /* up to exit_signal */
	case EXTRA_PAIR:
		return 8;
	case EXTRA_STATUS:
		return 4;
	default:
		return 0;
	}
}

struct record_enter {
	struct record head;
	struct call_args args;
	char path[];
};

/* The entry is a struct record_brief_enter. */
#define CALL_IS_BRIEF 0x20

/* How a read or a write fits into a slot with its file. small is its number. */
struct record_brief_enter {
	struct record head;
	__s32 fd;
	__u32 size;
	__u64 file;
};

/* The task has a seccomp filter, so the call may have had no entry. small is its number. */
#define RETURN_IS_FILTERED 0x08

/* It has details if the call made something, or a path was not yet in memory at the entry. */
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
	struct detail_rule rule;
	struct call_details details;
};

/* It follows each task that a census lists. */
struct listed_call {
	__s32 nr; /* NO_SYSCALL if the rest is not filled in */
	struct detail_rule rule;
	struct call_details details;
};

_Static_assert(sizeof(struct record_enter) == 32, "a hot record grew");
_Static_assert(sizeof(struct record_brief_enter) == 32, "a hot record grew");
_Static_assert(sizeof(struct record_return) == 24, "a hot record grew");
