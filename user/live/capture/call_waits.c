#include "live/capture/call_waits.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "live/syscalls/table.h"

static const struct {
	const char *prefix;
	enum call_wait wait;
} exceptions[] = {
	{ "epoll_wait", WAITS_IN_EPOLL },
	{ "epoll_pwait", WAITS_IN_EPOLL },
	{ "poll", WAITS_IN_POLL },
	{ "ppoll", WAITS_IN_POLL },
	{ "pselect6", WAITS_IN_SELECT },
	{ "_newselect", WAITS_IN_SELECT },
	{ "sendfile", WAITS_IN_SENDFILE },
	{ "flock", WAITS_IN_FLOCK },
	{ "fcntl", WAITS_IN_FCNTL },
	{ "wait4", WAITS_IN_WAIT4 },
	{ "waitpid", WAITS_IN_WAIT4 },
	{ "waitid", WAITS_IN_WAITID },
	/* The descriptor is gone by then, or is not what the call waits for. */
	{ "close", WAITS_FOR_UNKNOWN },
	{ "dup", WAITS_FOR_UNKNOWN },
	/* It may be the index of a registered ring. */
	{ "io_uring_enter", WAITS_FOR_UNKNOWN },
	/* These may wait for either of two. */
	{ "splice", WAITS_FOR_UNKNOWN },
	{ "tee", WAITS_FOR_UNKNOWN },
	{ "copy_file_range", WAITS_FOR_UNKNOWN },
};

static enum call_wait wait_of(const struct syscall_info *call, enum syscall_abi abi)
{
	/* The later futex calls have other arguments, and 32-bit select has all its in memory. */
	if (strcmp(call->name, "futex") == 0 || strcmp(call->name, "futex_time64") == 0)
		return WAITS_IN_FUTEX;
	if (strcmp(call->name, "select") == 0 && abi == ABI_NATIVE)
		return WAITS_IN_SELECT;
	for (size_t i = 0; i < ARRAY_SIZE(exceptions); i++)
		if (text__starts_with(call->name, exceptions[i].prefix))
			return exceptions[i].wait;
	return call->fd_arg == 1 && !call->path_arg ? WAITS_FOR_DESCRIPTOR : WAITS_FOR_UNKNOWN;
}

void call_waits__write(struct settings *settings)
{
	for (int abi = 0; abi < ABI_COUNT; abi++) {
		for (int nr = 0; nr < SYSCALL_NR_LIMIT; nr++) {
			const struct syscall_info *call = syscalls__by_number(abi, nr);

			settings->call_waits[abi][nr] =
				call ? wait_of(call, abi) : WAITS_FOR_UNKNOWN;
		}
	}
}
