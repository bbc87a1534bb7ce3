/* `weft record`: its options. session.c does the work. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "cli/commands.h"
#include "launch/command.h"
#include "record/session.h"

#define MIN_RING_BYTES (4 * KIB)
#define MAX_RING_BYTES GIB

static int set_target(struct record_options *options, enum target_kind target)
{
	if (options->capture.target != TARGET_COMMAND && options->capture.target != target)
		return log__fail(EINVAL, "give only one of -p, --cgroup and -a");
	options->capture.target = target;
	return 0;
}

static int add_pids(void *settings, const char *value)
{
	struct capture_config *capture = &((struct record_options *)settings)->capture;
	AUTO_FREE char *copy = strdup(value);
	char *rest = copy;
	uint64_t pid;

	if (!copy)
		return log__out_of_memory();
	/* Spaces and line ends too, for -p "$(pidof nginx)" and pgrep. */
	while (rest) {
		const char *word = strsep(&rest, ", \n");

		if (units__parse_count(word, &pid) || !pid || pid > INT32_MAX)
			return log__fail(EINVAL, "-p: '%s' is not a process id", word);
		if (capture->pid_count == MAX_TARGET_PIDS)
			return log__fail(E2BIG, "-p takes %d processes at most; try --cgroup or -a",
					 MAX_TARGET_PIDS);
		capture->pids[capture->pid_count++] = (uint32_t)pid;
	}
	return set_target(settings, TARGET_PIDS);
}

static int set_cgroup(void *settings, const char *value)
{
	struct record_options *options = settings;

	if (options->cgroup || !*value)
		return log__fail(EINVAL, "--cgroup takes one path");
	options->cgroup = value;
	return set_target(options, TARGET_CGROUP);
}

static int set_whole_node(void *settings, const char *value)
{
	(void)value;
	return set_target(settings, TARGET_NODE);
}

static int set_duration(void *settings, const char *value)
{
	struct record_options *options = settings;
	int error = options__time("-d", value, &options->duration_ns);

	if (!error && !options->duration_ns)
		return log__fail(EINVAL, "-d: '%s' leaves no time to record", value);
	return error;
}

static int set_min_duration(void *settings, const char *value)
{
	return options__time("--min-duration", value,
			     &((struct record_options *)settings)->capture.min_duration_ns);
}

static int set_buffer_size(void *settings, const char *value)
{
	uint64_t *bytes = &((struct record_options *)settings)->capture.ring_bytes;
	int error = options__size("--buffer-size", value, bytes);

	if (!error && (*bytes < MIN_RING_BYTES || *bytes > MAX_RING_BYTES))
		return log__fail(ERANGE, "--buffer-size: '%s' is not between 4K and 1G", value);
	return error;
}

static int set_sched(void *settings, const char *value)
{
	if (strcmp(value, "all") != 0 && strcmp(value, "none") != 0)
		return log__fail(EINVAL, "--sched: '%s' is not all or none", value);
	((struct record_options *)settings)->capture.sched = strcmp(value, "all") == 0;
	return 0;
}

static int set_syscalls(void *settings, const char *value)
{
	struct record_options *options = settings;
	size_t used = strlen(options->syscalls);

	snprintf(options->syscalls + used, sizeof(options->syscalls) - used, "%s%s",
		 used ? "," : "", value);
	return syscall_selection__parse(&options->capture.syscalls, value);
}

static int set_compression(void *settings, const char *value)
{
	return compression__parse(value, &((struct record_options *)settings)->compression);
}

OPTION_SETTER(set_output, struct record_options, output, value)
OPTION_SETTER(set_pid_file, struct record_options, pid_file, value)
OPTION_SETTER(set_user, struct record_options, user, value)
OPTION_SETTER(set_detach, struct record_options, detach, true)
OPTION_SETTER(set_irqs, struct record_options, capture.irqs, true)
OPTION_SETTER(set_no_inherit, struct record_options, capture.inherit, false)
OPTION_SETTER(set_no_cmdline, struct record_options, capture.record_text, false)

static const struct cli_option table[] = {
	{ "pid", 'p', "PID[,PID...]", add_pids, "Trace running processes and their children" },
	{ "cgroup", 0, "PATH", set_cgroup, "Trace a cgroup v2 and those below it" },
	{ "all", 'a', NULL, set_whole_node, "Trace the whole node" },
	{ "output", 'o', "PATH", set_output,
	  "Default weft.pftrace; - is standard output.\n%h host, %p pid, %r rank, %t time" },
	{ "duration", 'd', "TIME", set_duration, "Stop after 500ms, 10s, 1.5m or 2h" },
	{ "detach", 0, NULL, set_detach, "Return once recording has begun" },
	{ "pid-file", 0, "PATH", set_pid_file, "Hold weft's pid until the trace is complete" },
	{ "no-inherit", 0, NULL, set_no_inherit, "Do not follow child processes" },
	{ "sched", 0, "all|none", set_sched, "Switches and wake-ups; default all" },
	{ "irqs", 0, NULL, set_irqs, "Hard and soft interrupts" },
	{ "syscalls", 0, "all|none|LIST", set_syscalls,
	  "Default all, but none with -a. LIST has names and\n"
	  "%file %desc %net %process %memory %signal %ipc" },
	{ "min-duration", 0, "TIME", set_min_duration, "Drop shorter calls, in the kernel" },
	{ "compress", 0, "CODEC", set_compression,
	  "zstd[:LEVEL], deflate or none. The default,\nzstd, needs Perfetto v58" },
	{ "buffer-size", 0, "SIZE", set_buffer_size, "Of each CPU's ring, such as 64K or 8M" },
	{ "user", 0, "NAME", set_user, "Who COMMAND runs as; default sudo's caller" },
	{ "no-cmdline", 0, NULL, set_no_cmdline, "Leave out command lines and paths" },
};

static int complete(struct record_options *options)
{
	bool whole_node = options->capture.target == TARGET_NODE;

	if (options->capture.target == TARGET_COMMAND && !options->command)
		return log__fail(EINVAL,
				 "nothing to record: give -- COMMAND, -p PID, --cgroup PATH or -a");
	if (options->user && !options->command)
		return log__fail(EINVAL, "--user needs a COMMAND to run");
	if (whole_node && !options->capture.inherit)
		return log__fail(EINVAL,
				 "--no-inherit cannot narrow -a, which traces every process");
	return options->syscalls[0] ? 0 : set_syscalls(options, whole_node ? "none" : "all");
}

static int run(int argc, char **argv)
{
	struct record_options options = {
		.capture = { .inherit = true, .sched = true, .record_text = true },
		.output = "weft.pftrace",
		.compression = DEFAULT_COMPRESSION,
	};
	int rest, result = options__parse(&record_command, argc, argv, &options, &rest);

	if (result)
		return result == OPTIONS_HELP_SHOWN ? 0 : EXIT_OWN_FAILURE;
	options.command = rest < argc ? argv + rest : NULL;
	return complete(&options) ? EXIT_OWN_FAILURE : session__run(&options);
}

const struct cli_command record_command = {
	.name = "record",
	.summary = "Record a command, a process or the whole node",
	.usage = "  weft record [OPTION...] -- COMMAND [ARG...]\n"
		 "  weft record [OPTION...] -p PID | --cgroup PATH | -a [-- COMMAND]\n\n"
		 "With -p, --cgroup or -a, recording lasts until Ctrl-C, -d, the targets' exit\n"
		 "or COMMAND's. weft exits with COMMAND's status, or 125 for its own failure.\n",
	.examples = "  sudo weft record -- make -j2\n"
		    "  sudo weft record -p 1234 -d 10s --min-duration 1ms\n"
		    "  sudo weft record -a -o bench.%h.pftrace -- ./benchmark\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.run = run,
};
