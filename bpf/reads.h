/* Reads of kernel memory for the hot paths. What cannot be read is 0. */
#pragma once

#include "shared.h"

static void *(*const cast_to_readable)(const void *address, __u32 type) = (void *)CAST_PLACEHOLDER;

/*
 * From 6.2 (a35b9af4ec2c) any address can be cast to a typed pointer, and a load through that
 * costs a tenth of a helper's call. The type has a plain number at its start, so that the verifier
 * takes what was read for a number, even if it is a pointer.
 */
#define READ_AT(address)                                                                      \
	({                                                                                    \
		const void *read_address = (address);                                         \
		__typeof__(*(address)) read_value;                                            \
		if (settings.reads_directly)                                                  \
			read_value = *(volatile __typeof__(read_value) *)cast_to_readable(    \
				read_address, bpf_core_type_id_kernel(struct timespec64));    \
		else                                                                          \
			bpf_probe_read_kernel(&read_value, sizeof(read_value), read_address); \
		read_value;                                                                   \
	})

#define READ(pointer, field) READ_AT(&(pointer)->field)

/* The struct that holds the list node or other member at `address`. */
#define HOLDER_OF(address, type, member) \
	((type *)((__u64)(address)-bpf_core_field_offset(type, member)))

/* For a choice between two offsets, which clang 14 would turn into a load that is not relocated. */
#define OPAQUE_OFFSET(...)                                         \
	({                                                         \
		__u64 offset = bpf_core_field_offset(__VA_ARGS__); \
		asm volatile("" : "+r"(offset));                   \
		offset;                                            \
	})
