#include "report/print/arguments.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/util.h"
#include "report/print/constants.h"
#include "report/print/pointees.h"

/* The few constants that are taken from this machine's headers are the same on all of weft's. */

#define FIRST_RESTART_ERRNO 512
#define LAST_RESTART_ERRNO 516
#define FUTEX_OP_BITS 0x7f
#define EXIT_SIGNAL_BITS 0xffU
#define LARGEST_DECIMAL MAX_TID /* so that a raw pid is easy to read */

/* Traces from before the other arguments were recorded have only "fd", "size" and "path". */
static bool has_any_input(const struct printed_call *call)
{
	const uint64_t registers = ((1ULL << MAX_CALL_ARGS) - 1) << NAME_ARG1;

	return (call->known & registers) || printed_call__has(call, NAME_PATH) ||
	       !(printed_call__has(call, NAME_BEGAN) || printed_call__has(call, NAME_SKIPPED));
}

static bool is_first_descriptor(const struct printed_call *call, size_t index)
{
	while (index--)
		if (meaning__is_descriptor(call->signature.args[index]))
			return false;
	return true;
}

static bool find_value(const struct printed_call *call, size_t index, int64_t *value)
{
	enum meaning meaning = call->signature.args[index];

	if (printed_call__number(call, NAME_ARG1 + index, value))
		return true;
	if (meaning == AS_SIZE)
		return printed_call__number(call, NAME_SIZE, value);
	if (meaning == AS_FD || meaning == AS_FD_NUMBER)
		return is_first_descriptor(call, index) &&
		       printed_call__number(call, NAME_FD, value);
	if (meaning != AS_DIR)
		return false;
	*value = AT_FDCWD;
	return printed_call__number(call, NAME_FD, value) || has_any_input(call);
}

/* The low half of another argument, or -1 if it was not recorded. */
static int64_t other_value(const struct printed_call *call, size_t index)
{
	int64_t value;

	return find_value(call, index, &value) ? (int64_t)(uint32_t)value : -1;
}

static enum meaning futex_meaning(int64_t op, size_t index)
{
	static const enum meaning from_the_third[][4] = {
		[FUTEX_WAIT] = { AS_UINT, AS_FUTEX_TIME },
		[FUTEX_WAKE] = { AS_UINT },
		[FUTEX_FD] = { AS_UINT },
		[FUTEX_REQUEUE] = { AS_UINT, AS_UINT, AS_POINTER },
		[FUTEX_CMP_REQUEUE] = { AS_UINT, AS_UINT, AS_POINTER, AS_UINT },
		[FUTEX_WAKE_OP] = { AS_UINT, AS_UINT, AS_POINTER, AS_HEX },
		[FUTEX_LOCK_PI] = { AS_UNSHOWN, AS_FUTEX_TIME },
		[FUTEX_WAIT_BITSET] = { AS_UINT, AS_FUTEX_TIME, AS_UNSHOWN, AS_FUTEX_MASK },
		[FUTEX_WAKE_BITSET] = { AS_UINT, AS_UNSHOWN, AS_UNSHOWN, AS_FUTEX_MASK },
		[FUTEX_WAIT_REQUEUE_PI] = { AS_UINT, AS_FUTEX_TIME, AS_POINTER },
		[FUTEX_CMP_REQUEUE_PI] = { AS_UINT, AS_UINT, AS_POINTER, AS_UINT },
		[FUTEX_CMP_REQUEUE_PI + 1] = { AS_UNSHOWN, AS_FUTEX_TIME }, /* FUTEX_LOCK_PI2 */
	};
	size_t command = op & FUTEX_OP_BITS;

	return command < ARRAY_SIZE(from_the_third) ? from_the_third[command][index - 2] : AS_RAW;
}

static enum meaning fcntl_meaning(int64_t op)
{
	switch (op) {
	case F_GETFD:
	case F_GETFL:
	case F_GETOWN:
	case F_GETSIG:
	case F_GETLEASE:
	case F_GETPIPE_SZ:
	case F_GET_SEALS:
		return AS_UNSHOWN;
	case F_SETFD:
		return AS_DESCRIPTOR_FLAGS;
	case F_SETFL:
		return AS_OPEN_FLAGS;
	case F_SETSIG:
		return AS_SIGNAL;
	default:
		return AS_RAW;
	}
}

static enum meaning option_meaning(int64_t level)
{
	switch (level) {
	case SOL_SOCKET:
		return AS_SOCKET_OPTION;
	case IPPROTO_TCP:
		return AS_TCP_OPTION;
	case IPPROTO_IP:
		return AS_IP_OPTION;
	case IPPROTO_IPV6:
		return AS_IPV6_OPTION;
	default:
		return AS_INT;
	}
}

static enum meaning protocol_meaning(int64_t family)
{
	if (family == AF_INET || family == AF_INET6)
		return AS_IP_PROTOCOL;
	return family == AF_NETLINK ? AS_NETLINK_PROTOCOL : AS_INT;
}

static bool is_device(int64_t mode)
{
	return mode < 0 || S_ISCHR(mode) || S_ISBLK(mode);
}

/* The meaning, once the arguments before it are taken into account. */
static enum meaning meaning_at(const struct printed_call *call, size_t index)
{
	const enum meaning *meanings = call->signature.args;

	if (index >= 2 && meanings[1] == AS_FUTEX_OP)
		return futex_meaning(other_value(call, 1), index);
	if (index && meanings[index - 1] == AS_NODE_MODE)
		return is_device(other_value(call, index - 1)) ? AS_HEX : AS_UNSHOWN;
	switch (meanings[index]) {
	case AS_OPEN_MODE:
		if (other_value(call, index - 1) < 0)
			return AS_UNSHOWN;
		return open_flags_need_mode(other_value(call, index - 1)) ? AS_MODE : AS_UNSHOWN;
	case AS_FCNTL_VALUE:
		return fcntl_meaning(other_value(call, index - 1));
	case AS_OPTION:
		return option_meaning(other_value(call, index - 1));
	case AS_PROTOCOL:
		return protocol_meaning(other_value(call, 0));
	case AS_REMAP_TARGET:
		return other_value(call, index - 1) & MREMAP_FIXED ? AS_POINTER : AS_UNSHOWN;
	case AS_HIGH:
		return AS_UNSHOWN;
	default:
		return meanings[index];
	}
}

bool arguments__is_shown(const struct printed_call *call, size_t index)
{
	return call->signature.args[index] && meaning_at(call, index) >= AS_BUFFER;
}

static void write_pointer(struct line *line, uint64_t address)
{
	if (address)
		line__hex(line, address);
	else
		line__put(line, "NULL");
}

static void write_clone_flags(struct line *line, const struct printed_call *call, uint64_t value)
{
	uint64_t flags = value & ~(uint64_t)EXIT_SIGNAL_BITS, signal = value & EXIT_SIGNAL_BITS;

	if (flags || !signal)
		constants__write(line, AS_CLONE_FLAGS, flags, call->abi);
	if (flags && signal)
		line__put(line, "|");
	if (signal)
		pointees__write_signal(line, call, (uint32_t)signal);
}

static void write_node_mode(struct line *line, const struct printed_call *call, uint16_t mode)
{
	if (mode & S_IFMT) {
		constants__write(line, AS_NODE_MODE, mode & S_IFMT, call->abi);
		line__put(line, "|");
	}
	line__octal(line, mode & ~S_IFMT);
}

static void write_value(struct line *line, const struct printed_call *call, enum meaning meaning,
			uint64_t value)
{
	switch (meaning) {
	case AS_RAW:
		if (value <= LARGEST_DECIMAL)
			line__unsigned(line, value);
		else
			line__hex(line, value);
		break;
	case AS_INT:
	case AS_FD_NUMBER:
		line__signed(line, (int32_t)value);
		break;
	case AS_UINT:
		line__unsigned(line, (uint32_t)value);
		break;
	case AS_LONG:
		line__signed(line,
			     call_abi__is_32_bit(call->abi) ? (int32_t)value : (int64_t)value);
		break;
	case AS_OFFSET:
	case AS_LOW:
		line__signed(line, (int64_t)value);
		break;
	case AS_ULONG:
	case AS_SIZE:
		line__unsigned(line, value);
		break;
	case AS_HEX:
		line__hex(line, value);
		break;
	case AS_MODE:
		line__octal(line, (uint16_t)value);
		break;
	case AS_NODE_MODE:
		write_node_mode(line, call, (uint16_t)value);
		break;
	case AS_SIGNAL:
		pointees__write_signal(line, call, (uint32_t)value);
		break;
	case AS_CLONE_FLAGS:
		write_clone_flags(line, call, value);
		break;
	case AS_FUTEX_MASK:
		if ((uint32_t)value == FUTEX_BITSET_MATCH_ANY)
			line__put(line, "FUTEX_BITSET_MATCH_ANY");
		else
			line__hex(line, (uint32_t)value);
		break;
	default:
		if (meaning >= AS_ACCESS)
			constants__write(line, meaning, (uint32_t)value, call->abi);
		else
			write_pointer(line, value);
	}
}

/* What such a pointer leads to is often not there, and then the pointer is not kept either. */
static bool may_lead_nowhere(enum meaning meaning)
{
	return meaning == AS_ADDRESS_OUT || meaning == AS_MESSAGE || meaning == AS_MESSAGE_OUT ||
	       meaning == AS_PAIR || meaning == AS_STATUS;
}

bool arguments__write(struct line *line, const struct printed_call *call, size_t index)
{
	enum meaning meaning = meaning_at(call, index);
	int64_t value;

	if (meaning >= AS_PATH && pointees__write(line, call, meaning))
		return true;
	if (meaning == AS_BUFFER || !find_value(call, index, &value)) {
		bool is_left_out = meaning == AS_BUFFER || may_lead_nowhere(meaning);

		line__put(line, is_left_out ? "..." : "?");
		return is_left_out;
	}
	if (meaning == AS_LOW && call_abi__is_32_bit(call->abi) && index + 1 < MAX_CALL_ARGS)
		value = (int64_t)((uint64_t)other_value(call, index + 1) << 32 | (uint32_t)value);
	if ((meaning == AS_DIR || meaning == AS_DIR2) && (int32_t)value == AT_FDCWD)
		line__put(line, "AT_FDCWD");
	else if (meaning__is_descriptor(meaning))
		pointees__write_descriptor(line, call, value,
					   is_first_descriptor(call, index) ? NAME_FILE
									    : NAME_FILE2);
	else
		write_value(line, call, meaning, (uint64_t)value);
	return true;
}

static void write_error(struct line *line, const struct printed_call *call, int64_t error)
{
	const char *name = printed_call__text(call, NAME_ERRNO);

	/* The program never sees these: the call is made again, or fails with EINTR. */
	line__put(line, error >= FIRST_RESTART_ERRNO && error <= LAST_RESTART_ERRNO ? "? " : "-1 ");
	if (name) {
		line__escaped(line, name, ' ');
	} else {
		line__put(line, "errno ");
		line__signed(line, error);
	}
}

static void write_fcntl_result(struct line *line, const struct printed_call *call, int64_t result)
{
	int64_t op = other_value(call, 1);

	if (op == F_DUPFD || op == F_DUPFD_CLOEXEC) {
		pointees__write_descriptor(line, call, result, NAME_FILE);
	} else if (op == F_GETFL || (op == F_GETFD && result)) {
		line__hex(line, (uint64_t)result);
		line__put(line, " (flags ");
		constants__write(line, op == F_GETFL ? AS_OPEN_FLAGS : AS_DESCRIPTOR_FLAGS,
				 (uint64_t)result, call->abi);
		line__put(line, ")");
	} else {
		line__signed(line, result);
	}
}

void arguments__write_result(struct line *line, const struct printed_call *call)
{
	enum meaning meaning = call->signature.result;
	int64_t result;

	if (!printed_call__number(call, NAME_RET, &result))
		line__put(line, "?");
	else if (printed_call__error(call))
		write_error(line, call, printed_call__error(call));
	else if (meaning == AS_NEW_FD || meaning == AS_SAME_FD)
		pointees__write_descriptor(line, call, result,
					   meaning == AS_NEW_FD ? NAME_RET_FILE : NAME_FILE);
	else if (meaning == AS_FCNTL_RESULT)
		write_fcntl_result(line, call, result);
	else if (meaning == AS_LONG)
		line__signed(line, result);
	else
		write_value(line, call, meaning, (uint64_t)result);
}
