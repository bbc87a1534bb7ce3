/* Gathers what a syscall's arguments refer to: its descriptors, paths and addresses. */
#pragma once

#include "shared.h"

/* A program's scratch space. A record is put right before the details, so they need no copying. */
struct call_space {
	char front[sizeof(struct record_call)];
	struct call_details details;
	char texts[2 * RECORD_PATH_MAX];
};

_Static_assert(sizeof(struct call_space) <= sizeof(struct scratch), "a call must fit");

#define RECORD_IN(space, type) ((type *)((char *)&(space)->details - sizeof(type)))

/* The key of the current task's descriptor, or 0. `slot` is the caller's scratch slot. */
__u64 name_descriptor(__u32 slot, __s32 fd);

/*
 * These work on the details in a scratch slot, whose values are filled in. call_details.bpf.c has
 * them, so that the verifier goes through each only once.
 */
int describe_entry(__u32 slot, __s32 nr, __u32 compat);
/* Returns whether something was not in memory. An argument's position may be 0 for none. */
int read_call_texts(__u32 slot, __u32 path_arg, __u32 extra_arg, __u32 extra, __u32 compat);

static __always_inline __u64 size_of_details(const struct call_details *details)
{
	return sizeof(*details) +
	       bounded((__u64)details->path_size + details->extra_size, 2ULL * RECORD_PATH_MAX);
}
