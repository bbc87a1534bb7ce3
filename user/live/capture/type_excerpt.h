/*
 * The few hundred of the kernel's types that the programs can refer to. libbpf goes through every
 * type for each one that it relocates, so it is given these in place of the kernel's whole BTF.
 *
 * Layouts are the kernel's, but ids are not, and a pointer is to void unless a typedef names it.
 */
#pragma once

#include <stddef.h>

#include "live/capture/kernel_types.h"

/*
 * libbpf takes only a path. This gives an empty file in memory, and its path; or, where there can
 * be none, -1 and the path of the kernel's whole BTF.
 */
int type_excerpt__make_file(char *path, size_t size);

/* Writes the excerpt for the programs' BTF as a raw BTF file. Returns -errno, unprinted. */
int type_excerpt__write(const struct kernel_types *kernel, const struct btf *programs, int fd);
