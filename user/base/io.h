/* Whole reads and writes. These return -errno and print nothing. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

int io__write_all(int fd, const void *data, size_t size);

/* Stops short only at the end of the file. Returns the bytes read. */
ssize_t io__read_all(int fd, void *data, size_t size);

/* Reads up to size - 1 bytes and adds a NUL. Returns the bytes read. */
ssize_t io__read_file(const char *path, char *text, size_t size);
