/* `weft convert` and `weft merge`, which differ only in how many inputs they take. */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/util.h"
#include "commands/commands.h"
#include "commands/convert/job.h"

/* A year, which keeps every sum of times in range. */
#define MAX_SHIFT_NS (366 * 24 * 3600 * NS_PER_S)

struct export_options {
	struct export_job job;
	struct input next;
	const char *unused_option; /* one that is waiting for its input */
};

static struct input *next_input(void *settings, const char *option)
{
	struct export_options *options = settings;

	options->unused_option = option;
	return &options->next;
}

static int add_input(void *settings, const char *value)
{
	struct export_options *options = settings;

	options->next.path = value;
	if (vector__append(&options->job.inputs, options->next))
		return log__out_of_memory();
	options->next = (struct input){ 0 };
	options->unused_option = NULL;
	return 0;
}

static int set_shift(void *settings, const char *value)
{
	uint64_t ns = 0;
	bool has_sign = *value == '-' || *value == '+';
	int error = options__time("--shift", has_sign ? value + 1 : value, &ns);

	if (!error && ns > MAX_SHIFT_NS)
		return log__fail(ERANGE, "--shift: '%s' is more than a year", value);
	next_input(settings, "--shift")->shift_ns = *value == '-' ? -(int64_t)ns : (int64_t)ns;
	return error;
}

static int set_unit(void *settings, const char *value)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	int64_t unit_ns = 1;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, unit_ns *= 1000) {
		if (strcmp(value, units[i]) == 0) {
			next_input(settings, "--time-unit")->unit_ns = unit_ns;
			return 0;
		}
	}
	return log__fail(EINVAL, "--time-unit: '%s' is not ns, us, ms or s", value);
}

static int set_clock(void *settings, const char *value)
{
	const char *name = strncasecmp(value, "CLOCK_", strlen("CLOCK_")) == 0
				   ? value + strlen("CLOCK_")
				   : value;

	for (int clock = APP_CLOCK_BOOTTIME; clock < APP_CLOCKS; clock++) {
		if (strcasecmp(name, app_clock_names[clock]) == 0) {
			next_input(settings, "--clock")->clock = clock;
			return 0;
		}
	}
	return log__fail(EINVAL, "--clock: '%s' is not boottime, monotonic, realtime or start",
			 value);
}

static int set_host(void *settings, const char *value)
{
	next_input(settings, "--host")->host = value;
	return 0;
}

static int set_compression(void *settings, const char *value)
{
	struct export_job *job = &((struct export_options *)settings)->job;

	job->has_compression = true;
	return compression__parse(value, &job->compression);
}

static int set_from(void *settings, const char *value)
{
	return options__time("--from", value,
			     &((struct export_options *)settings)->job.cut.from_ns);
}

static int set_to(void *settings, const char *value)
{
	uint64_t *ns = &((struct export_options *)settings)->job.cut.to_ns;
	int error = options__time("--to", value, ns);

	return !error && !*ns ? log__fail(EINVAL, "--to: '%s' leaves nothing", value) : error;
}

static int add_pids(void *settings, const char *value)
{
	return options__pids(value, &((struct export_options *)settings)->job.cut.pids);
}

OPTION_SETTER(set_output, struct export_options, job.output, value)
OPTION_SETTER(set_phase, struct export_options, job.cut.phase, value)
OPTION_SETTER(set_blocked, struct export_options, job.blocked_stacks, true)

static int check(const struct cli_command *command, struct export_options *options)
{
	struct export_job *job = &options->job;
	size_t count = job->inputs.count;

	if (!count || !job->output || !*job->output)
		return log__fail(EINVAL, "%s needs an input and -o OUTPUT; see `weft %s --help`",
				 command->name, command->name);
	if (command == &convert_command && count > 1)
		return log__fail(EINVAL, "convert takes one input; `weft merge` joins several");
	if (command == &convert_command && options->next.unit_ns)
		job->inputs.items->unit_ns = options->next.unit_ns;
	else if (options->unused_option)
		return log__fail(EINVAL, "%s applies to the input after it, and there is none",
				 options->unused_option);
	if (job->cut.to_ns && job->cut.to_ns <= job->cut.from_ns)
		return log__fail(EINVAL, "--to must be later than --from");
	if (job->has_compression && export__format_of(job->output) != &perfetto_format)
		return log__fail(EINVAL, "--compress is for Perfetto traces; to compress JSON, end "
					 "the name in .json.gz");
	if (job->blocked_stacks && !export__format_of(job->output)->holds_stacks)
		return log__fail(EINVAL,
				 "--blocked needs an OUTPUT that ends in .folded, .svg or .pprof");
	if (export__format_of(job->output) == &perfetto_format)
		return export__check_trace_name(job->output);
	return 0;
}

static int run(const struct cli_command *command, int argc, char **argv)
{
	struct export_options options = { 0 };
	int rest, result = options__parse(command, argc, argv, &options, &rest), status;

	if (!result)
		result = check(command, &options);
	if (result)
		status = options__exit_status(result);
	else
		status = export_job__run(&options.job) ? EXIT_FAILURE : EXIT_SUCCESS;
	vector__free(&options.job.inputs);
	vector__free(&options.job.cut.pids);
	return status;
}

static int run_convert(int argc, char **argv)
{
	return run(&convert_command, argc, argv);
}

static int run_merge(int argc, char **argv)
{
	return run(&merge_command, argc, argv);
}

#define OUTPUT_OPTION                                                                        \
	{                                                                                    \
		"output", 'o', "PATH", set_output,                                           \
			"By its ending: .json, .json.gz, .folded, .svg,\n.pprof, or else a " \
			"Perfetto trace"                                                     \
	}
#define COMPRESS_OPTION                                               \
	{                                                             \
		"compress", 0, "CODEC", set_compression,              \
			"zstd[:LEVEL], deflate or none; default zstd" \
	}

static const struct cli_option convert_table[] = {
	OUTPUT_OPTION,
	COMPRESS_OPTION,
	{ "from", 0, "TIME", set_from, "Begin this long after the trace's start" },
	{ "to", 0, "TIME", set_to, "End this long after the trace's start" },
	{ "phase", 0, "NAME", set_phase, "Only from its first begin to its last end" },
	{ "pid", 'p', "PID[,PID...]", add_pids, "Only these processes and their children" },
	{ "blocked", 0, NULL, set_blocked,
	  "The stacks of blocks, in place of on-CPU samples,\nfor .folded, .svg and .pprof" },
	{ "time-unit", 0, "ns|us|ms|s", set_unit, "Of the times in Chrome JSON; default us" },
};

static const struct cli_option merge_table[] = {
	OUTPUT_OPTION,
	COMPRESS_OPTION,
	{ "shift", 0, "TIME", set_shift, "Move the next input later, or with - earlier" },
	{ "time-unit", 0, "ns|us|ms|s", set_unit, "Of the next input's JSON times; default us" },
	{ "clock", 0, "CLOCK", set_clock,
	  "The next input's: boottime, monotonic, realtime,\nor start to begin it with the "
	  "recording" },
	{ "host", 0, "NAME", set_host, "The host that the next input is from" },
};

const struct cli_command convert_command = {
	.name = "convert",
	.summary = "Write a trace, or a piece of it, in another format",
	.usage = "  weft convert INPUT -o OUTPUT [OPTION...]\n",
	.examples = "  weft convert weft.pftrace -o trace.json.gz --from 2s --to 3s\n"
		    "  weft convert weft.pftrace -o flame.svg --phase query\n"
		    "  weft convert weft.pftrace -o blocks.pprof --blocked\n"
		    "  weft convert weft.pftrace -o old-viewer.pftrace --compress deflate\n",
	.options = convert_table,
	.option_count = ARRAY_SIZE(convert_table),
	.take_operand = add_input,
	.run = run_convert,
};

const struct cli_command merge_command = {
	.name = "merge",
	.summary = "Join hosts' and programs' traces into one",
	.usage = "  weft merge [OPTION...] INPUT... -o OUTPUT\n\n"
		 "An INPUT is a weft or Perfetto trace, Chrome JSON, a Spark event log, or a "
		 "folder.\n",
	.examples = "  weft merge run/ -o run.pftrace\n"
		    "  weft merge weft.pftrace --clock monotonic app.json -o both.pftrace\n"
		    "  weft merge a.pftrace --shift -3ms b.pftrace -o both.pftrace\n",
	.options = merge_table,
	.option_count = ARRAY_SIZE(merge_table),
	.take_operand = add_input,
	.run = run_merge,
};
