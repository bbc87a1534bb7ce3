/* The running kernel's BTF, read once and indexed by name. */
#pragma once

#include <stdint.h>

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

struct btf;
struct kernel_types;

/* Returns -errno, unprinted, if the kernel has no BTF. */
int kernel_types__read(struct kernel_types **types);
void kernel_types__destroy(struct kernel_types *types);

/* For CLEANUP. */
static inline void kernel_types__release(struct kernel_types **types)
{
	kernel_types__destroy(*types);
}

const struct btf *kernel_types__btf(const struct kernel_types *types);

/* The id of the next type with this name, of any kind; or 0. `after` is the last answer, or 0. */
uint32_t kernel_types__next(const struct kernel_types *types, const char *name, uint32_t after);

/* The id of the first type with this name and BTF_KIND_, or 0. */
uint32_t kernel_types__find(const struct kernel_types *types, const char *name, uint32_t kind);
