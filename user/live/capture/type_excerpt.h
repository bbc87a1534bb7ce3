/*
 * The few hundred of the kernel's types that the programs can refer to. libbpf goes through every
 * type for each one that it relocates, so it is given these in place of the kernel's whole BTF.
 *
 * Layouts are the kernel's, but ids are not, and every pointer is to void.
 */
#pragma once

#include "live/capture/kernel_types.h"

/* Writes the excerpt for the programs' BTF as a raw BTF file. Returns -errno, unprinted. */
int type_excerpt__write(const struct kernel_types *kernel, const struct btf *programs, int fd);
