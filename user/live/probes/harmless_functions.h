/* The functions of glibc that a return probe may be open across. */
#pragma once

#include <stdbool.h>

/*
 * Whether it runs none of the program's code, allocates nothing and is no cancellation point. It
 * returns, or else aborts the process, which unwinds nothing.
 */
bool harmless_functions__include(const char *name);
