/* `weft open`: shows a trace in the Perfetto UI. */
#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "commands/commands.h"
#include "commands/open/viewer.h"

static int set_trace(void *settings, const char *value)
{
	struct viewer_options *options = settings;

	if (options->trace)
		return log__fail(EINVAL, "open takes one trace; `weft merge` joins several");
	options->trace = value;
	return 0;
}

static int set_port(void *settings, const char *value)
{
	uint64_t port;

	if (units__parse_count(value, &port) || !port || port > UINT16_MAX)
		return log__fail(EINVAL, "--port: '%s' is not a number from 1 to 65535", value);
	((struct viewer_options *)settings)->port = (uint16_t)port;
	return 0;
}

OPTION_SETTER(set_ui, struct viewer_options, ui, value)
OPTION_SETTER(set_no_browser, struct viewer_options, no_browser, true)

static int run(int argc, char **argv)
{
	struct viewer_options options = { .ui = PUBLIC_UI };
	int rest, result = options__parse(&open_command, argc, argv, &options, &rest);

	if (!result && !options.trace)
		result = log__fail(EINVAL, "open needs a trace, as in `weft open weft.pftrace`");
	if (result)
		return options__exit_status(result);
	return viewer__open(&options) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option table[] = {
	{ "ui", 0, "FOLDER|URL", set_ui,
	  "A Perfetto UI to serve, or one that is served\nelsewhere; default " PUBLIC_UI },
	{ "port", 0, "PORT", set_port,
	  "Default 9001, the only one that a UI at\nanother address may fetch from" },
	{ "no-browser", 0, NULL, set_no_browser, "Only print the URL" },
};

const struct cli_command open_command = {
	.name = "open",
	.summary = "Show a trace in the Perfetto UI",
	.usage = "  weft open TRACE [OPTION...]\n\n"
		 "The trace is served on 127.0.0.1 only, and is not uploaded.\n",
	.examples = "  weft open weft.pftrace\n  weft open weft.pftrace --ui ~/perfetto-ui\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.take_operand = set_trace,
	.run = run,
};
