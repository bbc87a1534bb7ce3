#include "live/probes/conditions.h"

#include <limits.h>

#include "base/io.h"
#include "base/proc.h"
#include "base/text.h"
#include "base/util.h"
#include "live/probes/imports.h"
#include "live/probes/return_trap.h"
#include "symbols/process_maps.h"

static bool names_a_preload(const char *variable)
{
	static const char *const starts[] = { "LD_PRELOAD=", "LD_AUDIT=" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (text__starts_with(variable, starts[i]) && variable[strlen(starts[i])])
			return true;
	return false;
}

/* Whether the loader may have been told to put another library before the C library. */
static bool may_preload(uint32_t pid)
{
	AUTO_CLOSE int list = proc__find(proc__path(pid, "root").text, "/etc/ld.so.preload", 0);
	AUTO_FCLOSE FILE *variables = fopen(proc__path(pid, "environ").text, "re");
	AUTO_FREE char *variable = NULL;
	size_t capacity = 0;

	if (list >= 0 || !variables)
		return true;
	while (getdelim(&variable, &capacity, '\0', variables) > 0)
		if (names_a_preload(variable))
			return true;
	return false;
}

/* It closes `program`, which is NULL if it could not be read. */
static void add_target(struct probe_conditions *conditions, struct binary *program, uint32_t pid)
{
	if (!program || binary__traits(program).unwinds_or_switches_stacks)
		conditions->targets_keep_their_stacks = false;
	else if (binary__traits(program).sets_signal_stack)
		conditions->targets_set_signal_stacks = true;
	if (!conditions->targets_keep_their_stacks || imports__are_replaced_by(program) ||
	    may_preload(pid))
		conditions->targets_keep_glibc = false;
	binary__close(program);
}

/* The first CPU's flags are enough. */
static bool may_have_shadow_stacks(void)
{
	char cpus[8 * KIB];

	return io__read_file("/proc/cpuinfo", cpus, sizeof(cpus)) <= 0 ||
	       strstr(cpus, " user_shstk");
}

struct probe_conditions probe_conditions__find(const struct probe_targets *targets,
					       bool samples_stacks)
{
	bool has_targets = targets->pid_count || targets->command_path;
	struct probe_conditions conditions = {
		.samples_stacks = samples_stacks,
		.targets_keep_their_stacks = has_targets,
		.targets_keep_glibc = has_targets,
		.return_probes_pass_seccomp = return_trap__passes_seccomp(),
		.may_have_shadow_stacks = may_have_shadow_stacks(),
	};

	for (uint32_t i = 0; i < targets->pid_count && conditions.targets_keep_their_stacks; i++) {
		struct binary *program = NULL;

		process_maps__open_executable(targets->pids[i], &program);
		add_target(&conditions, program, targets->pids[i]);
	}
	if (targets->command_path && conditions.targets_keep_their_stacks) {
		struct binary *program = NULL;

		/* The command inherits weft's own environment. */
		binary__open(targets->command_path, "", "", &program);
		add_target(&conditions, program, (uint32_t)getpid());
	}
	return conditions;
}
