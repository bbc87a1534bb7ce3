#pragma once

#include <stdbool.h>

/* A C++ or Rust name as its author wrote it, for the caller to free; NULL for any other. */
char *demangle(const char *name, bool with_parameters);
