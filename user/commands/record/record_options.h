/* What the user asked of `weft record`. */
#pragma once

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
	const char *output;
	const char *pid_file;
	const char *user;
	char syscalls[1024];  /* as given */
	struct buffer probes; /* of struct probe_option */
	uint64_t duration_ns;
	bool detach;
	struct destination_options destination;
};
