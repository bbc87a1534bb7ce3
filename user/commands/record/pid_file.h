/* A file that holds weft's pid for as long as the trace is incomplete. */
#pragma once

#include "base/account.h"

struct pid_file {
	const struct account *owner;
	const char *path;
	int fd;
};

#define NO_PID_FILE ((struct pid_file){ .fd = -1 })

/* Makes the file, still empty, and refuses one that a running weft holds. */
int pid_file__claim(struct pid_file *file, const char *path, const struct account *owner);

/* Writes the pid, which tells a script that recording has begun. Both accept an unclaimed file. */
int pid_file__publish(struct pid_file *file);
void pid_file__remove(struct pid_file *file);
