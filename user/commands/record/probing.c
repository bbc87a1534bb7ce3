#include "commands/record/probing.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/log.h"
#include "base/util.h"
#include "live/probes/bystanders.h"

/* Giving up here refuses the recording, so a slow file server gets more time. */
#define PLANNING_PATIENCE_NS (3 * FILE_PATIENCE_NS)

/* It holds copies, since a stuck errand may go on after the session has ended. */
struct planning {
	struct probe_plan plan;
	struct probe_option option;
	uint32_t pids[MAX_TARGET_PIDS], pid_count;
	struct containers containers;
	char command_path[PATH_MAX];
	int error;
};

static struct probe_targets targets_of(const struct planning *planning)
{
	return (struct probe_targets){
		.pids = planning->pids,
		.pid_count = planning->pid_count,
		.command_path = planning->command_path[0] ? planning->command_path : NULL,
		.container_pids = planning->containers.pids,
		.container_count = planning->containers.count,
		.only_in_containers = planning->containers.hold_every_task,
	};
}

static void add_option(void *data)
{
	struct planning *planning = data;
	struct probe_targets targets = targets_of(planning);
	struct probe_spec spec;

	planning->error = probe_spec__parse(planning->option.text, planning->option.is_usdt, &spec);
	if (!planning->error)
		planning->error = probe_plan__add(&planning->plan, &spec, &targets);
}

static void finish(void *data)
{
	probe_plan__finish(&((struct planning *)data)->plan);
}

static const struct errand_kind adding = { add_option, NULL, PLANNING_PATIENCE_NS };
static const struct errand_kind finishing = { finish, NULL, PLANNING_PATIENCE_NS };

/* Returns whether it was done. If not, the plan and its names are lost. */
static bool run_step(const struct errand_kind *step, struct planning *planning)
{
	return errand__run(step, 0, planning, sizeof(*planning)) == ERRAND_DONE;
}

int probing__plan(struct record_options *options, const struct targets *targets,
		  const char *command_path, struct names **names)
{
	struct capture_config *capture = &options->capture;
	struct planning planning = { .plan = probe_plan__create(*names, capture->stacks) };
	size_t count = options->probes.count;
	struct probe_targets planned;
	bool is_done = true;

	memcpy(planning.pids, capture->pids, sizeof(planning.pids));
	if (capture->target == TARGET_PIDS)
		planning.pid_count = capture->pid_count;
	if (command_path && (capture->target != TARGET_PIDS || options->with_command))
		snprintf(planning.command_path, sizeof(planning.command_path), "%s", command_path);
	if (count && capture->target == TARGET_CGROUP)
		planning.containers = targets__containers(targets);
	for (size_t i = 0; i < count && is_done && !planning.error; i++) {
		planning.option = options->probes.items[i];
		is_done = run_step(&adding, &planning);
	}
	if (count && is_done)
		is_done = run_step(&finishing, &planning);
	if (!is_done) {
		*names = NULL;
		return log__fail(ETIMEDOUT,
				 "%s %s: reading the file to probe did not return; its file server "
				 "or the target may be stuck",
				 planning.option.is_usdt ? "--usdt" : "-f", planning.option.text);
	}
	capture->probes = planning.plan;
	planned = targets_of(&planning);
	if (!planning.error && capture->inherit && capture->target != TARGET_NODE)
		probe_plan__warn_of_bystanders(&capture->probes, &planned);
	return planning.error;
}
