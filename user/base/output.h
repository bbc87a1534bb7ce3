/* The trace file. It is written under a temporary name until nothing can stop the recording. */
#pragma once

#include <limits.h>

#include "base/account.h"

struct output {
	const struct account *owner;
	int fd;
	char path[PATH_MAX];
	char temporary[PATH_MAX + 16]; /* empty once committed, and for a pipe or device */
	bool is_file, must_be_file;
};

#define NO_OUTPUT ((struct output){ .fd = -1 })

/* Replaces %h, %p, %r, %t and %%. */
int output__expand(const char *pattern, char path[PATH_MAX]);

/* `-`, and /dev/stdout or any other link that leads to it. */
bool output__is_stdout(const char *path);

/* Nothing that exists is touched yet. */
int output__open(struct output *output, const char *path, const struct account *owner);

/* The same for a name that weft chose, where a pipe or a device can only be a trap. */
int output__open_file(struct output *output, const char *path, const struct account *owner);

/* Moves the file into place, and an earlier one to PATH.old. */
int output__commit(struct output *output);

/* Renames a file to PATH.old, quietly, if the rights in force allow writing both. */
bool output__set_aside(const char *path);

/* Removes a file that was never committed. Reports what a network file system tells only now. */
int output__close(struct output *output);
