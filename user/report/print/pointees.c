#include "report/print/pointees.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "report/print/constants.h"

#define FIRST_REALTIME_SIGNAL 32
#define LAST_SIGNAL 64
/* A path is read up to this length, which is also the longest that the kernel takes. */
#define LONGEST_PATH 4095

void pointees__write_descriptor(struct line *line, const struct printed_call *call, int64_t fd,
				enum known_name first_name)
{
	const char *file = printed_call__text(call, first_name);
	const char *peer = printed_call__text(call, first_name + (NAME_PEER - NAME_FILE));
	const char *protocol = printed_call__text(call, first_name + (NAME_PROTOCOL - NAME_FILE));

	line__signed(line, (int32_t)fd);
	if (!file && !protocol)
		return;
	line__put(line, "<");
	line__escaped(line, file ? file : protocol, '>');
	if (peer) {
		line__put(line, ":");
		line__escaped(line, peer, '>');
	}
	line__put(line, ">");
}

void pointees__write_signal(struct line *line, const struct printed_call *call, uint32_t signal)
{
	if (signal > FIRST_REALTIME_SIGNAL && signal <= LAST_SIGNAL) {
		line__put(line, "SIGRT_");
		line__unsigned(line, signal - FIRST_REALTIME_SIGNAL);
	} else {
		constants__write(line, AS_SIGNAL, signal, call->abi);
	}
}

static bool write_path(struct line *line, const struct printed_call *call, enum known_name key)
{
	const char *path = printed_call__text(call, key);

	if (!path)
		return false;
	line__quoted(line, path);
	if (printed_call__error(call) == ENAMETOOLONG && strlen(path) >= LONGEST_PATH)
		line__put(line, "...");
	return true;
}

static bool write_address(struct line *line, const struct printed_call *call, const char *before,
			  const char *after)
{
	const char *address = printed_call__text(call, NAME_ADDRESS);
	int64_t family;

	if (!printed_call__number(call, NAME_FAMILY, &family))
		return false;
	line__put(line, before);
	if (!address || !address[0]) {
		line__put(line, "{sa_family=");
		constants__write(line, AS_FAMILY, (uint64_t)family, call->abi);
		line__put(line, address ? "}" : ", ...}");
	} else if (family == AF_UNIX) {
		line__quoted(line, address);
	} else {
		line__escaped(line, address, ')');
	}
	line__put(line, after);
	return true;
}

static bool write_pair(struct line *line, const struct printed_call *call)
{
	int64_t first, second;

	if (!printed_call__number(call, NAME_RET_FD, &first) ||
	    !printed_call__number(call, NAME_RET_FD2, &second))
		return false;
	line__put(line, "[");
	pointees__write_descriptor(line, call, first, NAME_RET_FILE);
	line__put(line, ", ");
	/* Two sockets share their protocol, but not their number. */
	if (printed_call__has(call, NAME_RET_FILE) && strcmp(call->name, "socketpair") == 0)
		line__signed(line, second);
	else
		pointees__write_descriptor(line, call, second, NAME_RET_FILE);
	line__put(line, "]");
	return true;
}

static bool write_status(struct line *line, const struct printed_call *call)
{
	int64_t number;
	int status;

	if (!printed_call__number(call, NAME_STATUS, &number))
		return false;
	status = (int)number;
	if (WIFEXITED(status)) {
		line__put(line, "[exited ");
		line__unsigned(line, WEXITSTATUS(status));
	} else if (WIFCONTINUED(status)) {
		line__put(line, "[continued");
	} else {
		line__put(line, WIFSTOPPED(status) ? "[stopped by " : "[killed by ");
		pointees__write_signal(line, call,
				       WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status));
	}
	line__put(line, "]");
	return true;
}

static bool write_time(struct line *line, const struct printed_call *call)
{
	int64_t ns;

	if (!printed_call__number(call, NAME_TIME_NS, &ns))
		return false;
	line__put(line, "{tv_sec=");
	line__unsigned(line, (uint64_t)ns / NS_PER_S);
	line__put(line, ", tv_nsec=");
	line__unsigned(line, (uint64_t)ns % NS_PER_S);
	line__put(line, "}");
	return true;
}

static bool write_open_how(struct line *line, const struct printed_call *call)
{
	int64_t flags, mode, resolve;

	if (!printed_call__number(call, NAME_FLAGS, &flags) ||
	    !printed_call__number(call, NAME_MODE, &mode) ||
	    !printed_call__number(call, NAME_RESOLVE, &resolve))
		return false;
	line__put(line, "{flags=");
	constants__write(line, AS_OPEN_FLAGS, (uint64_t)flags, call->abi);
	if (mode || open_flags_need_mode((uint64_t)flags)) {
		line__put(line, ", mode=");
		line__octal(line, (uint64_t)mode);
	}
	line__put(line, ", resolve=");
	constants__write(line, AS_RESOLVE_FLAGS, (uint64_t)resolve, call->abi);
	line__put(line, "}");
	return true;
}

static bool write_clone_args(struct line *line, const struct printed_call *call)
{
	int64_t flags, signal;

	if (!printed_call__number(call, NAME_FLAGS, &flags) ||
	    !printed_call__number(call, NAME_EXIT_SIGNAL, &signal))
		return false;
	line__put(line, "{flags=");
	constants__write(line, AS_CLONE_FLAGS, (uint64_t)flags, call->abi);
	line__put(line, ", exit_signal=");
	pointees__write_signal(line, call, (uint32_t)signal);
	line__put(line, ", ...}");
	return true;
}

bool pointees__write(struct line *line, const struct printed_call *call, enum meaning meaning)
{
	switch (meaning) {
	case AS_PATH:
		return write_path(line, call, NAME_PATH);
	case AS_PATH2:
		return write_path(line, call, NAME_PATH2);
	case AS_ADDRESS:
	case AS_ADDRESS_OUT:
		return write_address(line, call, "", "");
	case AS_MESSAGE:
	case AS_MESSAGE_OUT:
		return write_address(line, call, "{msg_name=", ", ...}");
	case AS_PAIR:
		return write_pair(line, call);
	case AS_STATUS:
		return write_status(line, call);
	case AS_TIME:
	case AS_FUTEX_TIME:
		return write_time(line, call);
	case AS_OPEN_HOW:
		return write_open_how(line, call);
	case AS_CLONE_ARGS:
		return write_clone_args(line, call);
	default:
		return false;
	}
}
