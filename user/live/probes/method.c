#include "live/probes/method.h"

#include "live/probes/confinement.h"

/*
 * If a signal handler on a higher stack sets a return probe, the kernel takes the interrupted one
 * for the remains of a longjmp, drops it, and kills the process when that call returns.
 */
static bool may_interleave_stacks(const struct probe_conditions *conditions, struct binary *binary)
{
	return conditions->targets_set_signal_stacks || binary__traits(binary).sets_signal_stack;
}

/*
 * A return probe is used only where nothing is seen to throw or switch stacks: as the last resort,
 * or because it saves one trap, in a function that runs no unknown code. Any process that maps the
 * file may have a seccomp filter, or add one later.
 */
enum probe_method probe_method__choose(const struct probe_conditions *conditions,
				       struct imports *imports, const struct symbol *function,
				       const struct function_shape *shape)
{
	struct binary *binary = imports->binary;
	bool is_safe = conditions->targets_keep_their_stacks &&
		       conditions->return_probes_pass_seccomp &&
		       !binary__traits(binary).unwinds_or_switches_stacks;

	if (probe_method__has_no_caller(binary, function))
		return BY_ENTRY_ONLY;
	if (is_safe && (!shape || shape->jumps_to_other_file || shape->jumps_through_pointer))
		return BY_RETURN_PROBE;
	if (is_safe && !shape->reenters && !conditions->samples_stacks &&
	    !may_interleave_stacks(conditions, binary) &&
	    confinement__holds(binary, conditions->targets_keep_glibc ? imports : NULL, function))
		return BY_RETURN_PROBE;
	return shape ? BY_EXIT_INSTRUCTIONS : BY_ENTRY_ONLY;
}
