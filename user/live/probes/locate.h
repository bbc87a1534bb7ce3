/* Finds the file that a probe's BINARY means. */
#pragma once

#include "base/buffer.h"
#include "symbols/binary.h"

struct probe_targets {
	const uint32_t *pids; /* that are running */
	uint32_t pid_count;
	const char *command_path;	/* or NULL */
	const uint32_t *container_pids; /* a process from each container of a cgroup */
	uint32_t container_count;
	bool only_in_containers;
};

/* Appends a struct binary * for each target, for the caller to close. Prints any failure. */
int locate__executables(const struct probe_targets *targets, struct buffer *binaries);

/*
 * The same for a path or a short name such as libc, which may be a different file in each target.
 */
int locate__named(const struct probe_targets *targets, const char *name, struct buffer *binaries);

void locate__close_all(struct buffer *binaries);
