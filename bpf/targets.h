/* Decides whether a task is among the targets of the recording. */
#pragma once

#include "kernel.h"

/* The tags for a task that nothing is known about, given its address. */
__u32 classify_task(__u64 task);
