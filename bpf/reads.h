/* Reads of kernel memory for the hot paths. What cannot be read is 0. */
#pragma once

#include "shared.h"

/*
 * The programs are built twice. With READS_DIRECTLY, for 6.2 and later (a35b9af4ec2c), an address
 * is cast to a typed pointer, and a load through that costs a tenth of a helper's call. A choice
 * at each read would double the code, and the time that it takes to load.
 */
#ifdef READS_DIRECTLY
static void *(*const bpf_rdonly_cast)(const void *address, __u32 type) = (void *)CAST_PLACEHOLDER;

/* The type, timespec64, begins with a plain number, so the verifier takes even a pointer for one.
 */
#define READ_AT(address) \
	(*(volatile __typeof__(*(address)) *)bpf_rdonly_cast(address, CAST_TO_NUMBER))
#else
#define READ_AT(address)                                                         \
	({                                                                       \
		__typeof__(*(address)) read_value;                               \
		bpf_probe_read_kernel(&read_value, sizeof(read_value), address); \
		read_value;                                                      \
	})
#endif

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
