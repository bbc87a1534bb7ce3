#include "call_details.h"

#include "calls.h"
#include "files.h"

struct user_bytes {
	__u64 address, size;
};

static __always_inline __u64 value_at(const struct call_details *details, __u32 position)
{
	return details->values[bounded(position - 1, CALL_REGISTERS - 1)];
}

__noinline __u64 name_descriptor(__u32 slot, __s32 fd)
{
	__u64 file = fd < 0 ? 0 : file_of(bpf_get_current_task(), fd);

	if (!file)
		return 0;
	return tell_of_file(file, slot == SCRATCH_ENTER ? DESCRIBER_ENTER : DESCRIBER_RETURN);
}

/* A struct msghdr begins with the address and its length. Its data is left alone. */
static __always_inline struct user_bytes address_in_message(__u64 message, bool compat)
{
	__u32 words[3] = { 0 };

	bpf_probe_read_user(words, sizeof(words), (void *)message);
	if (compat)
		return (struct user_bytes){ words[0], words[1] };
	return (struct user_bytes){ words[0] | (__u64)words[1] << 32, words[2] };
}

/* Of any extra but a path. */
static __always_inline struct user_bytes locate_extra(const struct call_details *details,
						      __u32 position, __u32 extra, bool compat)
{
	__u64 address = value_at(details, position);
	__u32 size = 0;

	if (!address)
		return (struct user_bytes){ 0 };
	if (extra == EXTRA_MESSAGE || extra == EXTRA_MESSAGE_OUT)
		return address_in_message(address, compat);
	if (extra == EXTRA_ADDRESS)
		size = value_at(details, position + 1);
	else if (extra == EXTRA_ADDRESS_OUT)
		bpf_probe_read_user(&size, sizeof(size), (void *)value_at(details, position + 1));
	else
		size = call_extra_size(extra, details);
	return (struct user_bytes){ address, size };
}

/* Not inlined: on Linux 5.10, naming a file takes most of the stack. */
static __noinline void measure_address_room(struct call_details *details, __u32 position,
					    __u32 extra, bool compat)
{
	details->address_room = locate_extra(details, position, extra, compat).size;
}

__noinline int describe_entry(__u32 slot, __s32 nr, __u32 compat)
{
	struct detail_rule rule = detail_rule_for(bounded(compat, 1), nr);
	struct call_space *space = scratch_space(slot);
	struct call_details *details;

	if (!space)
		return 0;
	details = &space->details;
	if (rule.extra == EXTRA_ADDRESS_OUT || rule.extra == EXTRA_MESSAGE_OUT)
		measure_address_room(details, rule.extra_arg, rule.extra, compat);
	if (rule.file_arg)
		details->file = name_descriptor(slot, (__s32)value_at(details, rule.file_arg));
	if (rule.file2_arg)
		details->file2 = name_descriptor(slot, (__s32)value_at(details, rule.file2_arg));
	return 0;
}

/* Returns the size with its NUL, or 0 if the page is not in memory. */
static __always_inline __u64 read_path(char *path, __u64 address)
{
	return bounded(bpf_probe_read_user_str(path, RECORD_PATH_MAX, (void *)address),
		       RECORD_PATH_MAX);
}

__noinline int read_call_texts(__u32 slot, __u32 path_arg, __u32 extra_arg, __u32 extra,
			       __u32 compat)
{
	struct call_space *space = scratch_space(slot);
	struct call_details *details;
	struct user_bytes bytes;
	bool lacks_path = false;
	char *next;

	if (!space)
		return false;
	details = &space->details;
	details->path_size = details->extra_size = 0;
	if (path_arg && value_at(details, path_arg)) {
		details->path_size = read_path(space->texts, value_at(details, path_arg));
		lacks_path = !details->path_size;
	}
	if (!extra_arg)
		return lacks_path;
	next = space->texts + bounded(details->path_size, RECORD_PATH_MAX);
	if (extra == EXTRA_PATH) {
		details->extra_size = read_path(next, value_at(details, extra_arg));
		return lacks_path || !details->extra_size;
	}
	bytes = locate_extra(details, extra_arg, extra, compat);
	bytes.size = bounded(bytes.size, MAX_ADDRESS_SIZE);
	if (!bytes.address || !bytes.size)
		return lacks_path;
	if (bpf_probe_read_user(next, bytes.size, (void *)bytes.address))
		return true;
	details->extra_size = bytes.size;
	return lacks_path;
}
