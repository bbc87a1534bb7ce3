/* `weft record`: its options. session.c does the work. */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/output.h"
#include "base/units.h"
#include "base/util.h"
#include "commands/commands.h"
#include "commands/record/command.h"
#include "commands/record/printing.h"
#include "commands/record/session.h"
#include "commands/record/triggers.h"
#include "formats/output_name.h"

#define MIN_RING_BYTES (4 * KIB)
#define MAX_RING_BYTES GIB
#define DEFAULT_INTERVAL_NS (100 * NS_PER_MS)
#define MIN_INTERVAL_NS (10 * NS_PER_MS)
/* Odd, so that it does not fall into step with a program's own timers. */
#define DEFAULT_SAMPLE_HZ 499
#define MAX_SAMPLE_HZ 10000
#define DEFAULT_LONG_BLOCK_NS NS_PER_MS
#define MIN_PIECE_NS (100 * NS_PER_MS)
#define MIN_PIECE_BYTES (64 * KIB)
#define MIN_FLIGHT_BYTES MIB
#define DEFAULT_FLIGHT_BYTES (128 * MIB)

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

static int set_interval(void *settings, const char *value)
{
	uint64_t *ns = &((struct record_options *)settings)->capture.interval_ns;
	int error = options__time("--interval", value, ns);

	if (!error && *ns < MIN_INTERVAL_NS)
		return log__fail(
			ERANGE, "--interval: '%s' is under 10ms, the tick of the kernel's counters",
			value);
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

static int set_marks(void *settings, const char *value)
{
	if (strcmp(value, "targets") != 0 && strcmp(value, "user") != 0)
		return log__fail(EINVAL, "--marks: '%s' is not targets or user", value);
	((struct record_options *)settings)->capture.only_targets_mark =
		strcmp(value, "targets") == 0;
	return 0;
}

static int add_events(void *settings, const char *value)
{
	return source_set__parse(&((struct record_options *)settings)->capture.sources, value);
}

static int set_syscalls(void *settings, const char *value)
{
	struct record_options *options = settings;
	size_t used = strlen(options->syscalls);

	snprintf(options->syscalls + used, sizeof(options->syscalls) - used, "%s%s",
		 used ? "," : "", value);
	return syscall_selection__parse(&options->capture.syscalls, value);
}

static struct destination_options *destination_of(void *settings)
{
	return &((struct record_options *)settings)->destination;
}

static int set_period(const char *option, const char *value, uint64_t *ns)
{
	int error = options__time(option, value, ns);

	if (!error && *ns < MIN_PIECE_NS)
		return log__fail(ERANGE, "%s: '%s' is under 100ms", option, value);
	return error;
}

static int set_bytes(const char *option, const char *value, uint64_t least, uint64_t *bytes)
{
	int error = options__size(option, value, bytes);

	if (!error && *bytes < least)
		return log__fail(ERANGE, "%s: '%s' is under %s", option, value,
				 units__size(least).text);
	return error;
}

static int set_rotate_time(void *settings, const char *value)
{
	return set_period("--rotate-time", value, &destination_of(settings)->rotate_ns);
}

static int set_rotate_size(void *settings, const char *value)
{
	return set_bytes("--rotate-size", value, MIN_PIECE_BYTES,
			 &destination_of(settings)->rotate_bytes);
}

static int set_flight(void *settings, const char *value)
{
	return set_period("--flight", value, &destination_of(settings)->flight_ns);
}

static int set_flight_size(void *settings, const char *value)
{
	return set_bytes("--flight-size", value, MIN_FLIGHT_BYTES,
			 &destination_of(settings)->flight_bytes);
}

static int set_keep(void *settings, const char *value)
{
	uint64_t *keep = &destination_of(settings)->keep;

	if (units__parse_count(value, keep) || !*keep)
		return log__fail(EINVAL, "--keep: '%s' is not a number from 1 up", value);
	return 0;
}

static int add_trigger(void *settings, const char *value)
{
	struct trigger *trigger = vector__add(&destination_of(settings)->triggers);

	return trigger ? trigger__parse(value, trigger) : log__out_of_memory();
}

static int set_compression(void *settings, const char *value)
{
	return compression__parse(value, &destination_of(settings)->compression);
}

static int add_probe(struct record_options *options, struct probe_option probe)
{
	struct probe_spec spec;
	int error = probe_spec__parse(probe.text, probe.is_usdt, &spec);

	if (!error && vector__append(&options->probes, probe))
		return log__out_of_memory();
	return error;
}

static int add_function(void *settings, const char *value)
{
	return add_probe(settings, (struct probe_option){ value, false });
}

static int add_usdt(void *settings, const char *value)
{
	return add_probe(settings, (struct probe_option){ value, true });
}

static int set_stacks(void *settings, const char *value)
{
	if (value && strcmp(value, "dwarf") != 0 && strcmp(value, "fp") != 0)
		return log__fail(EINVAL, "--stacks: '%s' is not dwarf or fp", value);
	((struct record_options *)settings)->capture.stacks =
		value && strcmp(value, "fp") == 0 ? STACKS_FRAME_POINTERS : STACKS_DWARF;
	return 0;
}

static int set_frequency(void *settings, const char *value)
{
	uint64_t hz;

	if (units__parse_count(value, &hz) || !hz || hz > MAX_SAMPLE_HZ)
		return log__fail(EINVAL, "--frequency: '%s' is not a number from 1 to %d", value,
				 MAX_SAMPLE_HZ);
	((struct record_options *)settings)->capture.sample_period_ns = NS_PER_S / hz;
	return 0;
}

static int set_long_block(void *settings, const char *value)
{
	uint64_t *ns = &((struct record_options *)settings)->capture.long_block_ns;
	int error = options__time("--long-block", value, ns);

	*ns = MAX(*ns, 1);
	return error;
}

static int set_debuginfod(void *settings, const char *value)
{
	struct record_options *options = settings;

	options->fetches_debug_files = true;
	options->debuginfod_urls = value;
	return 0;
}

static int set_failed(void *settings, const char *value)
{
	struct record_options *options = settings;

	(void)value;
	options->prints = options->prints_only_failed = true;
	return 0;
}

OPTION_SETTER(set_print, struct record_options, prints, true)
OPTION_SETTER(set_output, struct record_options, output, value)
OPTION_SETTER(set_pid_file, struct record_options, pid_file, value)
OPTION_SETTER(set_user, struct record_options, user, value)
OPTION_SETTER(set_detach, struct record_options, detach, true)
OPTION_SETTER(set_with_command, struct record_options, with_command, true)
OPTION_SETTER(set_no_inherit, struct record_options, capture.inherit, false)
OPTION_SETTER(set_no_cmdline, struct record_options, capture.record_text, false)

static const struct cli_option table[] = {
	{ "pid", 'p', "PID[,PID...]", add_pids, "Trace running processes and their children" },
	{ "cgroup", 0, "PATH", set_cgroup, "Trace a cgroup v2 and those below it" },
	{ "all", 'a', NULL, set_whole_node, "Trace the whole node" },
	{ "with-command", 0, NULL, set_with_command, "With -p or --cgroup, trace COMMAND too" },
	{ "output", 'o', "PATH", set_output,
	  "Default weft.pftrace; - is standard output.\n%h host, %p pid, %r rank, %t time" },
	{ "print", 0, NULL, set_print,
	  "Print each syscall on standard error, as it ends.\nWithout -o, write no file" },
	{ "failed", 0, NULL, set_failed, "As --print, but only the calls that fail" },
	{ "duration", 'd', "TIME", set_duration, "Stop after 500ms, 10s, 1.5m or 2h" },
	{ "detach", 0, NULL, set_detach, "Return once recording has begun" },
	{ "pid-file", 0, "PATH", set_pid_file, "Hold weft's pid until the trace is complete" },
	{ "no-inherit", 0, NULL, set_no_inherit, "Do not follow child processes" },
	{ "sched", 0, "all|none", set_sched, "Switches and wake-ups; default all" },
	{ "syscalls", 0, "all|none|LIST", set_syscalls,
	  "Default all, but none with -a. LIST has names and\n"
	  "%file %desc %net %process %memory %signal %ipc" },
	{ "min-duration", 0, "TIME", set_min_duration, "Drop shorter calls, in the kernel" },
	{ "function", 'f', "[BINARY:]GLOB", add_function,
	  "Time functions; repeatable. Add @ and a list of\n[NAME=]argN[:TYPE], ret[:TYPE], entry "
	  "or uretprobe.\nTYPE is i32, u32, i64 or str" },
	{ "usdt", 0, "[BINARY:]PROVIDER:NAME", add_usdt,
	  "Record a USDT probe; NAME..END makes a span" },
	{ "marks", 0, "targets|user", set_marks,
	  "Whose marks count: the targets' and COMMAND's, or\nby default also those of your other "
	  "processes" },
	{ "stacks", 0, "[=dwarf|fp]", set_stacks, "Sample stacks, on the CPU and at long blocks" },
	{ "frequency", 'F', "HZ", set_frequency, "Of on-CPU samples; default 499" },
	{ "long-block", 0, "TIME", set_long_block,
	  "The shortest block that gets a stack; default 1ms" },
	{ "debuginfod", 0, "[=URLS]", set_debuginfod,
	  "After recording, fetch the stacks' missing debug\nfiles from URLS or $DEBUGINFOD_URLS" },
	{ "interval", 0, "TIME", set_interval, "Period of the node's metrics; default 100ms" },
	{ "compress", 0, "CODEC", set_compression,
	  "zstd[:LEVEL], deflate or none. The default,\nzstd, needs Perfetto v58" },
	{ "buffer-size", 0, "SIZE", set_buffer_size, "Of each CPU's ring, such as 64K or 8M" },
	{ "rotate-size", 0, "SIZE", set_rotate_size,
	  "Begin a new file, STEM.NNNN.pftrace, at this size" },
	{ "rotate-time", 0, "TIME", set_rotate_time, "Begin a new file after this long" },
	{ "keep", 0, "N", set_keep, "Keep only the last N pieces or dumps" },
	{ "flight", 0, "TIME", set_flight,
	  "Hold the last TIME in memory. Write it on SIGUSR1,\non a trigger and at the end" },
	{ "flight-size", 0, "SIZE", set_flight_size, "The most to hold; default 128M" },
	{ "trigger", 0, "NAME=TIME", add_trigger,
	  "Dump when a function, syscall or phase\nhas lasted TIME; repeatable" },
	{ "user", 0, "NAME", set_user, "Who COMMAND runs as; default sudo's caller" },
	{ "no-cmdline", 0, NULL, set_no_cmdline, "Leave out command lines, paths and addresses" },
};

static int add_source(void *settings, const char *option)
{
	for (uint32_t id = 0; id < source_count; id++)
		if (sources[id]->option && strcmp(sources[id]->option, option) == 0)
			((struct record_options *)settings)->capture.sources |= 1U << id;
	return 0;
}

/* The sources' names and flags come from their descriptors, and are listed after --sched. */
static int parse(int argc, char **argv, struct record_options *options, int *rest)
{
	struct cli_option all[ARRAY_SIZE(table) + 1 + MAX_SOURCES];
	char events_help[sizeof(struct source_names) + 32];
	struct cli_command command = record_command;
	size_t count = 0;

	snprintf(events_help, sizeof(events_help), "Also record any of %s", sources__names().text);
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		all[count++] = table[i];
		if (table[i].apply != set_sched)
			continue;
		all[count++] = (struct cli_option){ "events", 0, "LIST", add_events, events_help };
		for (uint32_t id = 0; id < source_count; id++)
			if (sources[id]->option)
				all[count++] = (struct cli_option){ sources[id]->option, 0, NULL,
								    add_source, sources[id]->help };
	}
	command.options = all;
	command.option_count = count;
	return options__parse(&command, argc, argv, options, rest);
}

static int complete_destination(struct destination_options *options, const char *output)
{
	bool rotates = options->rotate_bytes || options->rotate_ns;

	if (rotates && options->flight_ns)
		return log__fail(
			EINVAL,
			"--flight holds the trace in memory, so there is nothing to rotate");
	if (!options->flight_ns && (options->triggers.count || options->flight_bytes))
		return log__fail(EINVAL, "--trigger and --flight-size need --flight");
	if (options->keep && !rotates && !options->flight_ns)
		return log__fail(EINVAL, "--keep needs --rotate-size, --rotate-time or --flight");
	if ((rotates || options->flight_ns) && output__is_stdout(output))
		return log__fail(EINVAL, "-o %s: pieces and dumps are files, and need a name",
				 output);
	if (!options->flight_bytes)
		options->flight_bytes = DEFAULT_FLIGHT_BYTES;
	return 0;
}

static int complete(struct record_options *options)
{
	bool whole_node = options->capture.target == TARGET_NODE;

	if (options->capture.target == TARGET_COMMAND && !options->command)
		return log__fail(EINVAL,
				 "nothing to record: give -- COMMAND, -p PID, --cgroup PATH or -a");
	if (options->user && !options->command)
		return log__fail(EINVAL, "--user needs a COMMAND to run");
	if (options->with_command && !options->command)
		return log__fail(EINVAL, "--with-command needs a COMMAND to run");
	/* The other targets cover COMMAND already. */
	options->with_command &= options->capture.target != TARGET_COMMAND && !whole_node;
	if (options->with_command && options->capture.pid_count == MAX_TARGET_PIDS)
		return log__fail(E2BIG, "with --with-command, -p takes %d processes at most",
				 MAX_TARGET_PIDS - 1);
	if (!options->capture.stacks &&
	    (options->capture.sample_period_ns || options->capture.long_block_ns))
		return log__fail(EINVAL, "--frequency and --long-block need --stacks");
	if (!options->capture.stacks && options->fetches_debug_files)
		return log__fail(EINVAL, "--debuginfod needs --stacks");
	if (options->fetches_debug_files &&
	    (options->destination.rotate_bytes || options->destination.rotate_ns))
		return log__fail(EINVAL, "--debuginfod fetches after recording, when rotated "
					 "pieces are already written");
	if (!options->capture.sample_period_ns)
		options->capture.sample_period_ns = NS_PER_S / DEFAULT_SAMPLE_HZ;
	if (!options->capture.long_block_ns)
		options->capture.long_block_ns = DEFAULT_LONG_BLOCK_NS;
	if (whole_node && !options->capture.inherit)
		return log__fail(EINVAL,
				 "--no-inherit cannot narrow -a, which traces every process");
	vector__for_each (&options->destination.triggers, trigger)
		if (trigger->ns < options->capture.min_duration_ns)
			log__warn("--trigger %s cannot see calls that are shorter than "
				  "--min-duration",
				  trigger->pattern);
	if (options->syscalls[0])
		return 0;
	return set_syscalls(options, whole_node && !options->prints ? "none" : "all");
}

static int complete_output(struct record_options *options)
{
	int error;

	if (options->prints && !options->capture.syscalls.any)
		return log__fail(EINVAL, "--syscalls none leaves nothing to print");
	if (options->prints && !options->output)
		return printing__leave_out_file(options);
	if (!options->output)
		options->output = "weft.pftrace";
	error = export__check_trace_name(options->output);
	return error ? error : complete_destination(&options->destination, options->output);
}

static int run(int argc, char **argv)
{
	struct record_options options = {
		.capture = { .inherit = true,
			     .sched = true,
			     .record_text = true,
			     .interval_ns = DEFAULT_INTERVAL_NS },
		.destination.compression = DEFAULT_COMPRESSION,
	};
	int rest, result = parse(argc, argv, &options, &rest);
	int status = result == OPTIONS_HELP_SHOWN ? 0 : EXIT_OWN_FAILURE;

	options.command = !result && rest < argc ? argv + rest : NULL;
	if (!result && !complete(&options) && !complete_output(&options))
		status = session__run(&options);
	vector__free(&options.probes);
	vector__free(&options.destination.triggers);
	return status;
}

const struct cli_command record_command = {
	.name = "record",
	.summary = "Record a command, a process or the whole node",
	.usage = "  weft record [OPTION...] -- COMMAND [ARG...]\n"
		 "  weft record [OPTION...] -p PID | --cgroup PATH | -a [-- COMMAND]\n\n"
		 "With -p, --cgroup or -a, recording lasts until Ctrl-C, -d, the targets' exit\n"
		 "or COMMAND's. weft exits with COMMAND's status, or 125 for its own failure.\n",
	.examples =
		"  sudo weft record -- make -j2\n"
		"  sudo weft record --failed --syscalls %file -- ./app\n"
		"  sudo weft record -p 1234 -d 10s --min-duration 1ms\n"
		"  sudo weft record -f 'parse_*' -f libc:fopen@path=arg1:str --stacks -- ./app\n"
		"  sudo weft record -a -o bench.%h.pftrace -- ./benchmark\n"
		"  sudo weft record -p 1234 --flight 10s --trigger fsync=100ms --keep 5\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.run = run,
};
