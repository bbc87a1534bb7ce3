#pragma once

#include "live/capture/capture.h"

/* Tells of probes that never fired or that distorted the run, and of marks that went nowhere. */
void probe_summary__print(const struct probe_plan *plan, struct capture *capture,
			  uint64_t elapsed_ns);
