#include "model/event.h"

const char *const loss_names[LOSS_KINDS] = {
	[LOSS_SCHED] = "sched",	    [LOSS_SYSCALLS] = "syscalls", [LOSS_PROBES] = "probes",
	[LOSS_SAMPLES] = "samples", [LOSS_TASKS] = "tasks",	  [LOSS_IRQS] = "irqs",
	[LOSS_RETURNS] = "returns",
};

const char *const wait_names[WAIT_KINDS] = {
	[WAIT_OTHER] = "other", [WAIT_INPUT] = "input", [WAIT_OUTPUT] = "output",
	[WAIT_LOCK] = "lock",	[WAIT_CHILD] = "child", [WAIT_SLEEP] = "sleep",
};

const char *const slice_kind_names[SLICE_KINDS] = {
	[SLICE_SYSCALL] = "syscall",
	[SLICE_FUNCTION] = "function",
	[SLICE_USDT] = "usdt",
	[SLICE_MARK] = "mark",
	[SLICE_PHASE] = "phase",
	[SLICE_OPERATION] = "operation",
	[SLICE_OPERATION_INPUT] = "operation_input",
	[SLICE_OPERATION_OUTPUT] = "operation_output",
};

const char *const lane_names[SLICE_KINDS] = {
	[SLICE_FUNCTION] = "Goroutines",
	[SLICE_MARK] = "Marks",
	[SLICE_PHASE] = "Phases",
	[SLICE_OPERATION] = "Operations",
};
