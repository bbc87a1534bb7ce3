/* `weft report`: where the time in a trace went. */
#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "commands/commands.h"
#include "commands/load_report.h"
#include "commands/page_path.h"
#include "report/html.h"
#include "report/json.h"
#include "report/text.h"

struct report_options {
	bool json;
	const char *html, *phase, *host, *trace;
	uint64_t rows;
};

static int set_rows(void *settings, const char *value)
{
	return options__rows(value, &((struct report_options *)settings)->rows);
}

static int set_trace(void *settings, const char *value)
{
	struct report_options *options = settings;

	if (options->trace)
		return log__fail(EINVAL,
				 "report takes one trace, but '%s' is a second; see `weft compare`",
				 value);
	options->trace = value;
	return 0;
}

OPTION_SETTER(set_json, struct report_options, json, true)
OPTION_SETTER(set_html, struct report_options, html, value)
OPTION_SETTER(set_phase, struct report_options, phase, value)
OPTION_SETTER(set_host, struct report_options, host, value)

static int write_all_rows(struct json *json, const void *report)
{
	return report_json__write(json, report, ALL_ROWS);
}

static int run(int argc, char **argv)
{
	struct report_options options = { .rows = DEFAULT_ROWS };
	int rest, error = options__parse(&report_command, argc, argv, &options, &rest);
	struct report *report;

	if (error)
		return options__exit_status(error);
	if (!options.trace) {
		log__print("report needs a trace, as in `weft report weft.pftrace`");
		return EXIT_USAGE;
	}
	log__hold_warnings();
	error = load_report(
		options.trace,
		(struct report_scope){ options.phase, options.host, options.html != NULL },
		&report);
	log__release_warnings();
	if (!error && options.html)
		error = page_path__check(options.html);
	if (!error && options.html)
		error = report_html__write(options.html, report);
	if (!error)
		error = options.json ? json__write(stdout, false, write_all_rows, report)
				     : report_text__print(report, options.rows);
	report__destroy(report);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option table[] = {
	{ "json", 0, NULL, set_json, "Print JSON, with every row, in place of text" },
	{ "html", 0, "FILE", set_html, "Also write a self-contained page" },
	{ "phase", 0, "NAME", set_phase, "Count only the time in phases of this name" },
	{ "host", 0, "NAME", set_host, "Count only this host of a merged trace" },
	{ "top", 0, "N", set_rows, "Rows in each text table; default 10" },
};

const struct cli_command report_command = {
	.name = "report",
	.summary = "Say where the time in a trace went",
	.usage = "  weft report TRACE [OPTION...]\n",
	.examples = "  weft report weft.pftrace\n  weft report weft.pftrace --phase query --html "
		    "query.html\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.take_operand = set_trace,
	.run = run,
};
