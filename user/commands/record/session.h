/* One run of `weft record`: wires capture to the writer, and sees COMMAND through. */
#pragma once

#include "commands/record/destination.h"
#include "live/capture/capture.h"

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

/* Returns the exit status. */
int session__run(struct record_options *options);
