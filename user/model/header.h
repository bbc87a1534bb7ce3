/* What a trace says about itself: where, when and how it was recorded. */
#pragma once

#include <stdint.h>

#define TRACE_FORMAT_VERSION 1

struct trace_header {
	uint64_t format_version;
	uint64_t start_ns;
	uint64_t pid_namespace;
	uint64_t cpu_count;
	char weft_version[32];
	char host[264];
	char boot_id[40];
	char kernel[264];
	char machine[72];
	char options[4096];
};

/* Fills in this machine's facts and this program's versions. */
void trace_header__describe_host(struct trace_header *header);
