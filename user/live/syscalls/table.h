/* What weft knows about each syscall of this architecture's native and 32-bit ABIs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "live/syscalls/form.h"
#include "model/event.h"

#define MAX_SYSCALL_NAMES 640

enum syscall_class {
	CLASS_FILE = 1 << 0, /* takes a path */
	CLASS_DESC = 1 << 1, /* takes or makes a descriptor */
	CLASS_NET = 1 << 2,
	CLASS_PROCESS = 1 << 3,
	CLASS_MEMORY = 1 << 4,
	CLASS_SIGNAL = 1 << 5,
	CLASS_IPC = 1 << 6,
};

/* Argument positions count from 1; 0 means none. */
struct syscall_info {
	const char *name;
	int16_t numbers[2];		     /* native and 32-bit, or -1 */
	int16_t x86_64_number, arm64_number; /* for a trace from any machine */
	uint8_t classes;
	uint8_t wait; /* enum wait_kind */
	uint8_t fd_arg;
	uint8_t size_arg;
	uint8_t path_arg;
	bool polls; /* size_arg counts descriptors */
	struct call_form forms[ABI_COUNT];
};

/* Every call that any architecture has, sorted by name. */
const struct syscall_info *syscalls__all(size_t *count);

/* These return NULL for an unknown call. */
const struct syscall_info *syscalls__by_name(const char *name);
const struct syscall_info *syscalls__by_number(bool compat, int32_t nr);

/* What a task waits for when it blocks in `call`, which is NULL outside any known call. */
enum wait_kind syscalls__wait_kind(const struct syscall_info *call, bool io_wait,
				   bool polls_nothing);

/* The errno's name for a failed call's result, or NULL. */
const char *syscalls__errno_name(int64_t result);

extern const char syscalls__compat_abi[];
