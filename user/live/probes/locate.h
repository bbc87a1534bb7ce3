/* Finds the file that a probe's BINARY means. */
#pragma once

#include "base/vector.h"
#include "symbols/binary.h"

DEFINE_VECTOR(binary_vector, struct binary *);

struct probe_targets {
	const uint32_t *pids; /* that are running */
	uint32_t pid_count;
	const char *command_path;	/* or NULL */
	const uint32_t *container_pids; /* a process from each container of a cgroup */
	uint32_t container_count;
	bool only_in_containers;
};

/* Appends each target's binary, for the caller to close. Prints any failure. */
int locate__executables(const struct probe_targets *targets, struct binary_vector *binaries);

/*
 * The same for a path or a short name such as libc, which may be a different file in each target.
 */
int locate__named(const struct probe_targets *targets, const char *name,
		  struct binary_vector *binaries);

void locate__close_all(struct binary_vector *binaries);
