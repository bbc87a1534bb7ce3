/* How long stacks may wait for names that come late. Zeroed, they wait to the end. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct naming_patience {
	uint64_t longest_wait_ns;    /* or 0 for no limit */
	atomic_bool has_run_out;     /* for now: a file is about to be closed */
	atomic_bool targets_are_due; /* to end, since they too got the signal that stopped weft */
};
