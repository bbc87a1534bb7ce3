/*
 * What a blocked task waits for. Its record carries only a key. A hashed key's resource has been
 * described before, in a record of its own, and a plain key says all there is.
 */
#pragma once

#include "record_head.h"

#define KEY_IS_HASHED (1ULL << 63)
#define KEY_IS_NEW (1ULL << 62) /* only inside a program, until the description is sent */
#define KEY_AWAITS_ROOM 1ULL	/* or for a reply, so it is not idle; no part of the identity */

/* A plain key's low byte. The rest is its value. */
enum plain_key {
	KEY_NONE = 0,
	KEY_EPOLL = 2, /* these two have their set's traits */
	KEY_POLL = 4,
	KEY_RECLAIM = 6,
	KEY_ANONYMOUS_FAULT = 8,
	KEY_ONLY_CHILD = 10,   /* has its kernel tid */
	KEY_CHOSEN_CHILD = 12, /* has its pid, in the waiter's namespace */
};

#define KEY_VALUE_SHIFT 8

/* The kernel remembers the last two keys of each bucket as described. */
#define KEY_BUCKETS 16384
#define KEY_BUCKET(key) (((key) >> 1) % KEY_BUCKETS)

/* What a syscall's arguments say about a block in it. */
enum call_wait {
	WAITS_FOR_UNKNOWN,
	WAITS_FOR_DESCRIPTOR,
	WAITS_IN_SENDFILE,
	WAITS_IN_EPOLL, /* the three that poll stay together */
	WAITS_IN_POLL,
	WAITS_IN_SELECT,
	WAITS_IN_FUTEX,
	WAITS_IN_FLOCK,
	WAITS_IN_FCNTL,
	WAITS_IN_WAIT4,
	WAITS_IN_WAITID,
	WAITS_OUTSIDE_CALLS,
};

enum resource_form {
	FORM_FILE, /* any descriptor but a socket */
	FORM_SOCKET,
	FORM_FILE_LOCK,
	FORM_PAGE_FAULT,
	FORM_WRITEBACK,
	FORM_QUOTA,
	FORM_FUTEX,
	FORM_PLAIN, /* only in a list of waits */
};

/* What a wait for a descriptor means. One that is neither, as an eventfd is, takes after its set.
 */
#define TRAIT_SERVES 0x01 /* a listener, an accepted socket or a terminal */
#define TRAIT_AWAITS 0x02 /* a pipe, a file, a connection that it made */
#define TRAIT_IS_REMOTE 0x04
#define TRAIT_AWAITS_PEERS 0x40 /* only of a set */

#define PATH_IS_WHOLE 0x08    /* it reaches the root */
#define PATH_IS_DETACHED 0x10 /* it is in no folder, as a pipe or a memfd is */
#define RESOURCE_IS_LISTED 0x20

enum futex_use {
	FUTEX_USE_UNKNOWN,
	FUTEX_USE_MUTEX,
	FUTEX_USE_CONDITION,
	FUTEX_USE_GIL,
	FUTEX_USE_SHARED, /* unknown, and not private, as a join is */
};

struct socket_facts {
	__u16 family, type, protocol;
	__u16 port;	  /* the peer's, or its own if it has no peer */
	__u64 address[2]; /* likewise. A Unix socket's is the text */
};

struct futex_facts {
	__u64 address;
	__u64 code_start; /* of the executable, whose inode and path the record has */
	__u32 use;
	__u32 is_shared;
};

#define RESOURCE_PATH_SIZE 2048
#define RESOURCE_NAME_SIZE 256

/*
 * small is the form, and tid the thread that waits. The text is a path's names, innermost first,
 * each with its NUL. The record stops with it.
 */
struct record_resource {
	struct record head;
	__u64 key;
	__u64 age_ns; /* in a list, how long the thread has waited at least */
	__u64 inode;  /* or a cgroup's id */
	__u32 mode, magic;
	__u32 holder; /* a mutex's, in the waiter's namespace; the GIL's or a file lock's kernel id
		       */
	__u32 text_size;
	union {
		struct socket_facts socket;
		struct futex_facts futex;
	};
	char text[RESOURCE_PATH_SIZE + RESOURCE_NAME_SIZE];
};

#define RESOURCE_HEAD_SIZE __builtin_offsetof(struct record_resource, text)

#define WAIT_MEMORY_SIZE 256

/*
 * The copy of a futex's surroundings has room for the far lead, the bytes before the futex's
 * address rounded down to 8. A switch copies only the near ones, unless the futex is a new one.
 */
#define FUTEX_FAR_LEAD 176
#define FUTEX_LEAD 72
#define FUTEX_TAIL 24

struct memory_range {
	__u64 address;
	__u32 size, offset; /* in the copy */
};

/*
 * The memory that a wait's arguments point to. A list of tasks cannot read it, so the first list
 * gives these, and the collector fills in `bytes` for the second.
 */
struct wait_memory {
	__u32 tid, visible_tid;
	struct memory_range ranges[3]; /* the last is only for a futex's far lead */
	union {
		__u8 bytes[WAIT_MEMORY_SIZE];
		__u32 words[WAIT_MEMORY_SIZE / 4];
		__u64 longs[WAIT_MEMORY_SIZE / 8];
	};
};

struct wait_listing {
	__u8 asks_for_memory;
	__u8 only_locks;
};
