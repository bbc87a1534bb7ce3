/*
 * The GPUs of a PyTorch trace. It writes a device's number as a pid and a stream's as a tid, which
 * real tasks have too, above all in a container. A zeroed struct is ready.
 */
#pragma once

#include "formats/json/records.h"
#include "formats/spool/trace.h"

struct gpus {
	struct idmap labels; /* by the node of a process */
	uint32_t host_process;
};

/* Takes a process's label. Returns false unless it is "CPU" or a device's, such as "GPU 1". */
bool gpus__label(struct gpus *gpus, struct app_trace *trace, uint32_t process, const char *label);

/* The node of the stream, if the event is a device's, or else `thread`. */
uint32_t gpus__place(struct gpus *gpus, struct app_trace *trace, const struct json_record *event,
		     uint32_t thread);

/* Hangs the devices under the process that used them, and frees the struct. */
void gpus__finish(struct gpus *gpus, struct app_trace *trace);
