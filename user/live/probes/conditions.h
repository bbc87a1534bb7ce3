/* What the targets and the kernel allow, which decides how a function is probed. */
#pragma once

#include "live/probes/locate.h"

struct probe_conditions {
	bool samples_stacks;		/* which cannot be unwound past a return probe */
	bool targets_keep_their_stacks; /* they show no sign of exceptions, fibers or Go */
	bool targets_keep_glibc;	/* nor of replacing its functions */
	bool targets_set_signal_stacks;
	bool return_probes_pass_seccomp;
	bool may_have_shadow_stacks;
};

/* It reads the targets, so it belongs in an errand. With none, nothing is known to be kept. */
struct probe_conditions probe_conditions__find(const struct probe_targets *targets,
					       bool samples_stacks);
