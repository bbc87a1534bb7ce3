/* What the user asked of `weft record`. */
#pragma once

#include "base/vector.h"
#include "commands/record/destination.h"
#include "live/capture/config.h"

struct probe_option {
	const char *text;
	bool is_usdt;
};

struct record_options {
	struct capture_config capture;
	char *const *command; /* or NULL */
	const char *cgroup;
	const char *output; /* NULL if the recording is only printed */
	const char *pid_file;
	const char *user;
	char syscalls[1024]; /* as given */
	VECTOR(struct probe_option) probes;
	uint64_t duration_ns;
	bool detach, with_command;
	bool prints, prints_only_failed;
	bool fetches_debug_files;
	const char *debuginfod_urls; /* or NULL, for those in the environment */
	struct destination_options destination;
};
