/*
 * On x86-64, from Linux 6.11, a return probe makes the program call the syscall uretprobe. Until
 * 6.14 and its backports, a seccomp filter that did not know it killed the program.
 */
#pragma once

#include <stdbool.h>

/* Finds out by trying, in a child process. */
bool return_trap__passes_seccomp(void);
