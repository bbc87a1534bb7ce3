/* Where, when and how a host was recorded. A merged trace has a list of these. */
#pragma once

#include <stdint.h>

#define TRACE_FORMAT_VERSION 3

struct trace_header {
	uint64_t format_version;
	uint64_t start_ns;
	uint64_t pid_namespace;
	uint64_t cpu_count;
	uint64_t host_count;	   /* of the whole trace */
	uint64_t recording_id;	   /* shared by the pieces of one recording */
	uint64_t resumes_ns;	   /* events up to this time are a checkpoint; or 0 */
	uint64_t mistakes_wakers;  /* 1 if the kernel shows an interrupted thread as a waker */
	uint64_t boot_realtime_ns; /* in a merged trace, the wall clock at time 0; not stored */
	char weft_version[32];
	char host[264];
	char boot_id[40];
	char kernel[264];
	char machine[72];
	char options[4096];
};

/* Fills in this machine's facts and this program's versions. */
void trace_header__describe_host(struct trace_header *header);

/* Makes it the header of a trace that this program writes, with an identity of its own. */
void trace_header__renew(struct trace_header *header);

/* The earliest of a list. */
uint64_t trace_header__start(const struct trace_header *headers);

/* What follows one of a recording's options, or NULL. Its command's words do not count. */
const char *trace_header__option(const struct trace_header *header, const char *option);
