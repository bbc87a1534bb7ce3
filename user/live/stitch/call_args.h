/* Turns what was recorded of a syscall's arguments into those of its slice. */
#pragma once

#include "base/text.h"
#include "live/stitch/types.h"
#include "live/syscalls/table.h"

/* What a record holds past its fixed fields. Any part may be missing. */
struct call_tail {
	const struct call_details *details;
	struct bytes path, extra;
};

/* A slice's arguments, with room for their texts. Only `count` needs a start. */
struct call_arg_list {
	uint8_t count;
	struct arg args[MAX_ARGS];
	char path[CLEAN_SIZE(RECORD_PATH_MAX)], extra[CLEAN_SIZE(RECORD_PATH_MAX)];
};

/* `flags` are the record's. */
static inline struct call_tail call_tail__of(uint8_t flags, const char *bytes, size_t size)
{
	const struct call_details *details = (const void *)bytes;
	const uint8_t *texts;

	if (!(flags & CALL_HAS_DETAILS))
		return (struct call_tail){ .path = { (const uint8_t *)bytes, size } };
	if (size < sizeof(*details) ||
	    size - sizeof(*details) < (size_t)details->path_size + details->extra_size)
		return (struct call_tail){ 0 };
	texts = (const uint8_t *)(details + 1);
	return (struct call_tail){ details,
				   { texts, details->path_size },
				   { texts + details->path_size, details->extra_size } };
}

static inline void call_args__add(struct call_arg_list *list, struct arg arg)
{
	if (list->count < MAX_ARGS)
		list->args[list->count++] = arg;
}

/* Says what a descriptor is. `first_name` is NAME_FILE, NAME_FILE2 or NAME_RET_FILE. */
void call_args__add_file(struct stitcher *stitcher, struct call_arg_list *list,
			 enum known_name first_name, uint64_t key);

/* Adds what the call was given, and notes in `call` what is still to come. `info` may be NULL. */
void call_args__add_inputs(struct stitcher *stitcher, struct call_arg_list *list,
			   const struct syscall_info *info, const struct call_tail *tail,
			   struct open_call *call);

/* Adds what the call has made, and the inputs that its begin lacked. */
void call_args__add_outputs(struct stitcher *stitcher, struct call_arg_list *list,
			    const struct call_tail *tail, const struct open_call *call);
