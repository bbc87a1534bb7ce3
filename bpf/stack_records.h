/* Stacks, and what it takes to name their frames. */
#pragma once

#include "record_head.h"

#define MAX_KERNEL_FRAMES 64
#define MAX_USER_FRAMES 127
#define MAX_PYTHON_FRAMES 384
#define STACK_PAGE 4096
#define LOWEST_ADDRESS 0x10000 /* to read below it takes a fault, which is dear */
#define MAX_STACK_COPY (16 * STACK_PAGE)
#define BLIND_STACK_COPY (8 * STACK_PAGE) /* of a stack whose top is unknown, as a fiber's is */

#define STACK_OF_BLOCK 0x01
#define STACK_IS_COPY 0x02 /* user holds the stack's bytes from sp up, not return addresses */
#define STACK_OF_WAKER 0x04
#define STACK_AFTER_BLOCK 0x08 /* it was taken as the thread came back */
#define STACK_HAD_NO_ROOM 0x10 /* the record stops with its head */
#define STACK_PYTHON_IS_CUT 0x20

/* One call of the interpreter's loop runs one or more frames. The outermost says where it is. */
#define EVALUATOR_GOES_ON 0
#define EVALUATOR_UNPLACED 1
#define EVALUATOR_PLACED 2 /* plus the distance from sp to a variable of that call */

struct python_frame {
	__u64 code;	/* the key of a record_code, or 0 for one of the interpreter's own frames */
	__s32 position; /* in the bytecode, in bytes; negative before it starts */
	__u32 evaluator;
};

/*
 * small counts the kernel's frames. Python's follow the user stack, and the record stops with them.
 * Both are innermost first.
 */
struct record_stack {
	struct record head;
	__u64 pc, sp, frame_pointer;
	__u64 extra; /* rbx, on which some frames are based, or arm64's link register */
	__u64 thread_pointer, seed; /* in a list, for the walk of Python's frames */
	__u32 user_size;	    /* in a list, how much to copy */
	union {
		__u32 visible_tid; /* in a list */
		__u32 woken_tid;   /* of a waker's */
	};
	__u32 python_depth;
	__u32 python_version; /* 100 times the major number, plus the minor */
	__u64 kernel[MAX_KERNEL_FRAMES];
	__u8 user[MAX_STACK_COPY + MAX_PYTHON_FRAMES * sizeof(struct python_frame)];
};

#define STACK_HEAD_SIZE __builtin_offsetof(struct record_stack, user)
#define STACK_SIZE(stack) \
	(STACK_HEAD_SIZE + (stack)->user_size + (stack)->python_depth * sizeof(struct python_frame))

#define STACK_SLOTS_OF_CPU 2
#define BLOCK_NOTES (1U << 18)

/* The kernel remembers the last two keys of each bucket as described. */
#define CODE_BUCKETS 16384
#define CODE_BUCKET(key) (((key) >> 1) % CODE_BUCKETS)
#define CODE_KEY_OF_KERNEL 1ULL /* or else the collector made the key */

#define MAX_CODE_TEXT 512
#define MAX_LINE_TABLE (48 * 1024)

#define CODE_IS_PARTIAL 0x01 /* some of it lies on a page that was absent */

enum code_text {
	CODE_NAME,
	CODE_QUALIFIED_NAME,
	CODE_FILE,
	CODE_TEXTS,
};

/* The first characters of a name, or the last of a path, each `width` bytes wide. */
struct python_text {
	__u32 width, size;
	__u8 bytes[MAX_CODE_TEXT];
};

/* A code object of Python. small is its layout's number. The record stops with its line table. */
struct record_code {
	struct record head;
	__u64 key;
	__u64 address;
	__u64 identity; /* a hash of the object's own fields, to know it again */
	__s32 first_line;
	__u32 table_size;
	struct python_text texts[CODE_TEXTS];
	__u8 table[MAX_LINE_TABLE];
};

#define CODE_HEAD_SIZE __builtin_offsetof(struct record_code, table)

/* Code was mapped. tid is the visible pid. */
struct record_mapping {
	struct record head;
	__u64 start, size, file_offset, inode;
	__u32 major, minor;
	char path[];
};
