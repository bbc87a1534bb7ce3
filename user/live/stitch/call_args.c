#include "live/stitch/call_args.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/un.h>

#include "base/clock.h"
#include "base/text.h"
#include "live/stitch/resources.h"

#define ALL_REGISTERS ((1U << CALL_REGISTERS) - 1)
#define CLONE_EXIT_SIGNAL_WORD 4

union extra {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
	struct sockaddr_un local;
	int64_t words[MAX_ADDRESS_SIZE / sizeof(int64_t)];
	int32_t ints[2];
	char bytes[MAX_ADDRESS_SIZE + 1];
};

void call_args__add_file(struct stitcher *stitcher, struct call_arg_list *list,
			 enum known_name first_name, uint64_t key)
{
	const struct known_resource *known = key ? resources__find(stitcher, key) : NULL;
	enum known_name peer = first_name + (NAME_PEER - NAME_FILE);
	enum known_name protocol = first_name + (NAME_PROTOCOL - NAME_FILE);
	const struct resource *resource;

	if (!known)
		return;
	resource = known->resource;
	if (!known->protocol) {
		call_args__add(list, arg__text(first_name, resource->name));
		return;
	}
	call_args__add(list, arg__text(protocol, known->protocol));
	/* That is the name of a socket with no address, or with one that is withheld. */
	if (resource->name[0] && !text__starts_with(resource->name, "socket:["))
		call_args__add(list, arg__text(peer, resource->name));
}

static void add_path(struct call_arg_list *list, enum known_name key, char *text, struct bytes path)
{
	text__clean(text, (const char *)path.data, MIN(path.size, RECORD_PATH_MAX));
	call_args__add(list, arg__text(key, text));
}

/* An abstract name starts with a NUL and may hold more. Each shows as @, as in /proc/net/unix. */
static void write_unix_address(char *text, union extra *address, size_t size)
{
	char *name = address->bytes + offsetof(struct sockaddr_un, sun_path);
	size_t length = size - offsetof(struct sockaddr_un, sun_path);
	bool is_abstract = !name[0];

	for (size_t i = 0; is_abstract && i < length; i++)
		if (!name[i])
			name[i] = '@';
	text__clean(text, name, length);
}

static bool write_address(char *text, size_t capacity, union extra *address, size_t size)
{
	char host[INET6_ADDRSTRLEN], scope[16] = "";

	switch (address->any.sa_family) {
	case AF_UNIX:
		write_unix_address(text, address, size);
		return true;
	case AF_INET:
		inet_ntop(AF_INET, &address->ipv4.sin_addr, host, sizeof(host));
		snprintf(text, capacity, "%s:%u", host, ntohs(address->ipv4.sin_port));
		return size >= offsetof(struct sockaddr_in, sin_zero);
	case AF_INET6:
		inet_ntop(AF_INET6, &address->ipv6.sin6_addr, host, sizeof(host));
		if (address->ipv6.sin6_scope_id)
			snprintf(scope, sizeof(scope), "%%%u", address->ipv6.sin6_scope_id);
		snprintf(text, capacity, "[%s%s]:%u", host, scope, ntohs(address->ipv6.sin6_port));
		return size >= offsetof(struct sockaddr_in6, sin6_scope_id);
	default:
		return false;
	}
}

static bool add_address(struct call_arg_list *list, union extra *address, size_t size)
{
	if (size < sizeof(address->any.sa_family))
		return false;
	call_args__add(list, arg__int(NAME_FAMILY, address->any.sa_family));
	if (write_address(list->extra, sizeof(list->extra), address, size))
		call_args__add(list, arg__text(NAME_ADDRESS, list->extra));
	return true;
}

static bool add_time(struct call_arg_list *list, uint64_t seconds, uint64_t nanoseconds)
{
	if (seconds >= INT64_MAX / NS_PER_S || nanoseconds >= NS_PER_S)
		return false;
	call_args__add(list, arg__int(NAME_TIME_NS, (int64_t)(seconds * NS_PER_S + nanoseconds)));
	return true;
}

/* Returns whether the bytes made sense. */
static bool add_extra(struct call_arg_list *list, const struct open_call *call, struct bytes bytes)
{
	size_t size = MIN(bytes.size, MAX_ADDRESS_SIZE);
	union extra extra = { .bytes = "" };

	memcpy(extra.bytes, bytes.data, size);
	switch ((enum call_extra)call->extra) {
	case EXTRA_NONE:
		return false;
	case EXTRA_PATH:
		add_path(list, NAME_PATH2, list->extra, bytes);
		break;
	case EXTRA_ADDRESS:
	case EXTRA_MESSAGE:
		return add_address(list, &extra, size);
	case EXTRA_ADDRESS_OUT:
	case EXTRA_MESSAGE_OUT:
		/* The kernel gives an address's whole length, even if less of it fitted. */
		return size <= call->address_room && add_address(list, &extra, size);
	case EXTRA_TIME:
	case EXTRA_FUTEX_TIME:
		return add_time(list, (uint64_t)extra.words[0], (uint64_t)extra.words[1]);
	case EXTRA_OPEN_HOW:
		call_args__add(list, arg__int(NAME_FLAGS, extra.words[0]));
		call_args__add(list, arg__int(NAME_MODE, extra.words[1]));
		call_args__add(list, arg__int(NAME_RESOLVE, extra.words[2]));
		break;
	case EXTRA_CLONE_ARGS:
		call_args__add(list, arg__int(NAME_FLAGS, extra.words[0]));
		call_args__add(list,
			       arg__int(NAME_EXIT_SIGNAL, extra.words[CLONE_EXIT_SIGNAL_WORD]));
		break;
	case EXTRA_PAIR:
		call_args__add(list, arg__int(NAME_RET_FD, extra.ints[0]));
		call_args__add(list, arg__int(NAME_RET_FD2, extra.ints[1]));
		break;
	case EXTRA_STATUS:
		call_args__add(list, arg__int(NAME_STATUS, extra.ints[0]));
		break;
	}
	return true;
}

static uint32_t bit_of(uint8_t position)
{
	return position ? 1U << (position - 1) : 0;
}

/* A pointer is kept only where it tells something: it is NULL, or what it leads to is missing. */
static uint32_t kept_registers(const struct syscall_info *info, const struct call_details *details,
			       const struct open_call *call)
{
	const struct call_form *form = &info->forms[call->compat];
	uint8_t extra_arg = form->details.extra_arg;
	bool may_be_absent = call->extra >= FIRST_OUTPUT_EXTRA || call->extra == EXTRA_MESSAGE;
	uint32_t kept = form->values;

	if (!call->has_path)
		kept |= bit_of(info->path_arg);
	if (extra_arg && !call->has_extra && !(may_be_absent && details->values[extra_arg - 1]))
		kept |= bit_of(extra_arg);
	return kept;
}

void call_args__add_inputs(struct stitcher *stitcher, struct call_arg_list *list,
			   const struct syscall_info *info, const struct call_tail *tail,
			   struct open_call *call)
{
	const struct call_details *details = tail->details;
	uint32_t kept;

	call->has_path = tail->path.size;
	if (call->has_path)
		add_path(list, NAME_PATH, list->path, tail->path);
	if (!details)
		return;
	call->address_room = (uint8_t)MIN(details->address_room, MAX_ADDRESS_SIZE);
	if (tail->extra.size && call->extra < FIRST_OUTPUT_EXTRA)
		call->has_extra = add_extra(list, call, tail->extra);
	kept = info ? kept_registers(info, details, call) : ALL_REGISTERS;
	for (int i = 0; i < CALL_REGISTERS; i++)
		if (kept >> i & 1)
			call_args__add(list, arg__int(NAME_ARG1 + i, (int64_t)details->values[i]));
	call_args__add_file(stitcher, list, NAME_FILE, details->file);
	call_args__add_file(stitcher, list, NAME_FILE2, details->file2);
}

void call_args__add_outputs(struct stitcher *stitcher, struct call_arg_list *list,
			    const struct call_tail *tail, const struct open_call *call)
{
	if (tail->path.size && !call->has_path)
		add_path(list, NAME_PATH, list->path, tail->path);
	if (tail->extra.size && !call->has_extra)
		add_extra(list, call, tail->extra);
	if (tail->details)
		call_args__add_file(stitcher, list, NAME_RET_FILE, tail->details->made_file);
}
