/* Puts a plan's probes into their files. */
#pragma once

#include "live/capture/programs.h"
#include "live/probes/plan.h"

/* With `pids`, only those processes are trapped. Appends the descriptors that hold the probes. */
int uprobes__attach(const struct probe_plan *plan, struct programs *programs, const uint32_t *pids,
		    uint32_t pid_count, struct int_vector *fds);

void uprobes__detach(struct int_vector *fds);
