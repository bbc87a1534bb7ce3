/* Who kept each thread waiting longest. */
#pragma once

#include "analysis/host_analysis.h"

/* Credits the wait that `thread` is in to `tid`, which is 0 for an interrupt. */
void wakers__credit(struct host_analysis *analysis, struct timed_thread *thread, uint32_t tid);
