#include "model/event.h"

const char *const loss_names[LOSS_KINDS] = {
	[LOSS_SCHED] = "sched",	    [LOSS_SYSCALLS] = "syscalls", [LOSS_PROBES] = "probes",
	[LOSS_SAMPLES] = "samples", [LOSS_TASKS] = "tasks",	  [LOSS_IRQS] = "irqs",
	[LOSS_RETURNS] = "returns",
};
