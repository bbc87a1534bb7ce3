/* `weft stuck`: what the threads of a hung process wait for, and who holds that. */
#include <sys/resource.h>

#include "base/clock.h"
#include "base/log.h"
#include "commands/commands.h"
#include "commands/record/targets.h"
#include "commands/stuck/answer.h"
#include "commands/stuck/inquiry.h"
#include "live/capture/support.h"
#include "live/capture/surveys.h"

/* A machine on which something hangs is often a busy one. */
#define PROMPT_NICE (-15)
#define UNUSED_RING_BYTES (64 * KIB)

struct stuck_options {
	struct capture_config capture;
	const char *cgroup;
	bool has_target, json, searches_all;
};

static int set_target(struct stuck_options *options, enum target_kind target)
{
	if (options->has_target && options->capture.target != target)
		return log__fail(EINVAL, "give only one of -p, --cgroup and -a");
	options->has_target = true;
	options->capture.target = target;
	return 0;
}

static int add_pids(void *settings, const char *value)
{
	struct capture_config *capture = &((struct stuck_options *)settings)->capture;
	AUTO_VECTOR struct u32_vector pids = { 0 };
	int error = options__pids(value, &pids);

	if (error)
		return error;
	if (capture->pid_count + pids.count > MAX_TARGET_PIDS)
		return log__fail(E2BIG, "-p takes %d processes at most; try --cgroup or -a",
				 MAX_TARGET_PIDS);
	vector__for_each (&pids, pid)
		capture->pids[capture->pid_count++] = *pid;
	return set_target(settings, TARGET_PIDS);
}

static int set_cgroup(void *settings, const char *value)
{
	struct stuck_options *options = settings;

	if (options->cgroup || !*value)
		return log__fail(EINVAL, "--cgroup takes one path");
	options->cgroup = value;
	return set_target(options, TARGET_CGROUP);
}

static int set_whole_node(void *settings, const char *value)
{
	(void)value;
	((struct stuck_options *)settings)->searches_all = true;
	return set_target(settings, TARGET_NODE);
}

static int refuse_operand(void *settings, const char *value)
{
	(void)settings;
	return log__fail(EINVAL, "stuck does not take '%s'; give a process with -p PID", value);
}

OPTION_SETTER(set_json, struct stuck_options, json, true)
OPTION_SETTER(set_search_all, struct stuck_options, searches_all, true)
OPTION_SETTER(set_no_cmdline, struct stuck_options, capture.record_text, false)

static int check_targets(struct stuck_options *options)
{
	struct capture_config *capture = &options->capture;
	struct targets *targets = NULL;
	int error = 0;

	if (capture->target == TARGET_PIDS)
		error = targets__watch_pids(capture->pids, capture->pid_count, &targets);
	else if (capture->target == TARGET_CGROUP)
		error = targets__watch_cgroup(options->cgroup, &capture->cgroup_id, &targets);
	targets__destroy(targets);
	if (error)
		return error;
	if (!support__has_privilege())
		return log__fail(EPERM, "stuck needs privileges: %s", support__privilege_advice);
	if (!proc_numbers_as_we_do())
		return log__fail(ENOTSUP, "stuck needs the /proc of its own PID namespace");
	return 0;
}

static int run(int argc, char **argv)
{
	struct stuck_options options = { .capture = { .only_lists = true,
						      .inherit = true,
						      .sched = true,
						      .record_text = true,
						      .stacks = STACKS_DWARF,
						      .long_block_ns = 1,
						      .interval_ns = NS_PER_S,
						      .ring_bytes = UNUSED_RING_BYTES } };
	CLEANUP(scene__free) struct scene scene = { 0 };
	int rest, error = options__parse(&stuck_command, argc, argv, &options, &rest);

	if (error)
		return options__exit_status(error);
	if (!options.has_target) {
		log__print("stuck needs a target: give -p PID, --cgroup PATH or -a");
		return EXIT_USAGE;
	}
	setpriority(PRIO_PROCESS, 0, PROMPT_NICE);
	scene.names = names__create();
	error = scene.names ? check_targets(&options) : log__out_of_memory();
	if (!error)
		error = inquiry__run(&scene, &options.capture, options.searches_all);
	if (!error)
		error = options.json ? answer__print_json(&scene) : answer__print_text(&scene);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option table[] = {
	{ "pid", 'p', "PID[,PID...]", add_pids, "Look at these processes and their children" },
	{ "cgroup", 0, "PATH", set_cgroup, "Look at a cgroup v2 and those below it" },
	{ "all", 'a', NULL, set_whole_node, "Look at every process" },
	{ "json", 0, NULL, set_json, "Print JSON, with every thread, in place of text" },
	{ "search-all", 0, NULL, set_search_all,
	  "Search every process for holders of pipes\nand file locks, not relatives first" },
	{ "no-cmdline", 0, NULL, set_no_cmdline, "Leave out command lines and paths" },
};

const struct cli_command stuck_command = {
	.name = "stuck",
	.summary = "Say what a hung process waits for, and who holds it",
	.usage = "  weft stuck -p PID[,PID...] | --cgroup PATH | -a [OPTION...]\n",
	.examples = "  sudo weft stuck -p 4410\n"
		    "  sudo weft stuck --cgroup system.slice/db.service --json\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.take_operand = refuse_operand,
	.run = run,
};
