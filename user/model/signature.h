/* What each syscall's arguments mean. It decides both what is recorded and how that is printed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_CALL_ARGS 6

enum call_abi {
	CALL_ABI_X86_64,
	CALL_ABI_I386,
	CALL_ABI_ARM64,
	CALL_ABI_ARM,
};

enum __attribute__((packed)) meaning {
	AS_NOTHING, /* past the last argument */
	AS_UNSHOWN, /* padding, or the length of an address */
	AS_BUFFER,  /* points to data, which is never read */

	AS_RAW,
	AS_INT,
	AS_UINT,
	AS_LONG,
	AS_ULONG,
	AS_HEX,
	AS_POINTER,
	AS_SIZE,   /* the slice's "size" */
	AS_OFFSET, /* 64 bits; a 32-bit call has AS_LOW and AS_HIGH in its place */
	AS_LOW,
	AS_HIGH,
	AS_MODE,

	AS_FD,
	AS_FD_NUMBER, /* the slice's "fd", but it need not be open */
	AS_DIR,	      /* the slice's "fd", which is left out if it is AT_FDCWD */
	AS_DIR2,
	AS_PATH, /* the slice's "path" */

	/* Pointers that are followed. A call has one of these at most. */
	AS_PATH2,
	AS_ADDRESS,
	AS_ADDRESS_OUT,
	AS_MESSAGE,
	AS_MESSAGE_OUT,
	AS_PAIR,
	AS_STATUS,
	AS_TIME,
	AS_FUTEX_TIME,
	AS_OPEN_HOW,
	AS_CLONE_ARGS,

	/* Results only. */
	AS_NEW_FD,
	AS_SAME_FD, /* a copy of the first argument */
	AS_FCNTL_RESULT,

	/* What these mean depends on an earlier argument. */
	AS_OPEN_MODE,
	AS_FCNTL_VALUE,
	AS_FUTEX_MASK,
	AS_OPTION,
	AS_PROTOCOL,
	AS_REMAP_TARGET,

	/* Numbers and flags that have names. */
	AS_ACCESS,
	AS_ACCESS_FLAGS,
	AS_AT_FLAGS,
	AS_CLOCK,
	AS_CLONE_FLAGS,
	AS_CLOSE_FLAGS,
	AS_DESCRIPTOR_FLAGS,
	AS_EPOLL_FLAGS,
	AS_EPOLL_OP,
	AS_EVENTFD_FLAGS,
	AS_FALLOCATE_FLAGS,
	AS_FAMILY,
	AS_FCNTL_OP,
	AS_FD_FLAGS,
	AS_FILE_ADVICE,
	AS_FUTEX_OP,
	AS_ID_TYPE,
	AS_INOTIFY_FLAGS,
	AS_IOCTL,
	AS_IP_OPTION,
	AS_IP_PROTOCOL,
	AS_IPV6_OPTION,
	AS_LEVEL,
	AS_LIMIT,
	AS_LOCK_OP,
	AS_MAP_FLAGS,
	AS_MASK_OP,
	AS_MEMFD_FLAGS,
	AS_MEMORY_ADVICE,
	AS_MESSAGE_FLAGS,
	AS_MLOCK_FLAGS,
	AS_MSYNC_FLAGS,
	AS_NAMESPACES,
	AS_NETLINK_PROTOCOL,
	AS_NODE_MODE,
	AS_OPEN_FLAGS,
	AS_PROTECTION,
	AS_RANDOM_FLAGS,
	AS_REMAP_FLAGS,
	AS_RENAME_FLAGS,
	AS_RESOLVE_FLAGS,
	AS_RW_FLAGS,
	AS_SHUTDOWN,
	AS_SIGNAL,
	AS_SOCKET_FLAGS,
	AS_SOCKET_OPTION,
	AS_SOCKET_TYPE,
	AS_SPLICE_FLAGS,
	AS_STATX_FLAGS,
	AS_STATX_MASK,
	AS_SYNC_RANGE_FLAGS,
	AS_TCP_OPTION,
	AS_TIMER_FLAGS,
	AS_TIMERFD_FLAGS,
	AS_WAIT_FLAGS,
	AS_WHENCE,
	MEANINGS,
};

/* `args` has a meaning for each register. */
struct signature {
	enum meaning result;
	enum meaning args[MAX_CALL_ARGS];
};

/* `name` has no "sys_". An unknown call has six raw arguments. */
struct signature signature__of(const char *name, enum call_abi abi);

static inline bool meaning__is_descriptor(enum meaning meaning)
{
	return meaning == AS_FD || meaning == AS_DIR || meaning == AS_DIR2;
}

static inline bool call_abi__is_32_bit(enum call_abi abi)
{
	return abi == CALL_ABI_I386 || abi == CALL_ABI_ARM;
}

static inline bool call_abi__is_arm(enum call_abi abi)
{
	return abi == CALL_ABI_ARM64 || abi == CALL_ABI_ARM;
}
