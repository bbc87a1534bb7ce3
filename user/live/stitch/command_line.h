/* A process's executable and arguments, as clean text, shared with the children that it forks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct command_line {
	uint32_t references;
	uint32_t argc;
	const char *exe; /* or NULL */
	const char *argv[];
};

/* `args` is NUL-separated and may be cut short. Returns NULL if there are none, or no memory. */
struct command_line *command_line__create(const char *exe, size_t exe_size, const char *args,
					  size_t args_size);

/* Both accept NULL. */
struct command_line *command_line__share(struct command_line *command);
void command_line__release(struct command_line *command);
