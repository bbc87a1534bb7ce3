/* What the libFuzzer targets share. */
#pragma once

#include <stdint.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct memory_file {
	int fd;
	char path[32];
};

static inline struct memory_file memory_file__create(const void *data, size_t size)
{
	struct memory_file file = { .fd = memfd_create("fuzz", 0) };

	if (file.fd < 0 || io__write_all(file.fd, data, size))
		abort();
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

static inline void memory_file__close(struct memory_file *file)
{
	close_fd(&file->fd);
}

#define MEMORY_FILE CLEANUP(memory_file__close) struct memory_file
