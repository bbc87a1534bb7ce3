/* Where a probe finds its arguments on this architecture. */
#pragma once

#include <stdbool.h>

#include "records.h"

/* The register of a function's integer argument, counted from 1. */
struct probe_arg registers__function_arg(unsigned int position, bool is_go);

#if defined(__x86_64__)
/* Where the kernel saves a general register, given a name such as rdi or r8d. */
bool registers__find(const char *name, __u16 *offset);
#endif

/* How many arguments a USDT note's text declares. */
unsigned int registers__count_usdt_args(const char *arguments);

/* One of them, such as -4@8(%rbp). Returns false if it is absent or cannot be followed. */
bool registers__usdt_arg(const char *arguments, unsigned int position, struct probe_arg *arg);
