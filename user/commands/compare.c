/* `weft compare`: what changed between two sets of runs. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/change.h"
#include "base/log.h"
#include "base/util.h"
#include "commands/commands.h"
#include "commands/load_report.h"
#include "commands/page_path.h"
#include "report/comparison_json.h"
#include "report/comparison_text.h"

DEFINE_VECTOR(trace_paths, const char *);

struct compare_options {
	bool json;
	const char *html;
	double fail_above; /* NAN for never */
	enum side side;
	struct trace_paths traces[SIDES];
};

static int add_trace(void *settings, const char *value)
{
	struct compare_options *options = settings;

	return vector__append(&options->traces[options->side], value) ? log__out_of_memory() : 0;
}

static int set_fail_above(void *settings, const char *value)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
		return log__fail(EINVAL, "--fail-above: '%s' is not a percentage, such as 5",
				 value);
	((struct compare_options *)settings)->fail_above = percent;
	return 0;
}

OPTION_SETTER(set_new_side, struct compare_options, side, SIDE_NEW)
OPTION_SETTER(set_json, struct compare_options, json, true)
OPTION_SETTER(set_html, struct compare_options, html, value)

/* A folder is merged into one run, so naming a folder of repeated runs gives their sum. */
static void hint_at_lone_folder(const struct trace_paths *traces)
{
	const char *path = traces->items[0];
	struct stat file;

	if (traces->count == 1 && stat(path, &file) == 0 && S_ISDIR(file.st_mode))
		log__print("the folder %s is merged into one run; if each file is a run, list the "
			   "files",
			   path);
}

static int load_side(const struct compare_options *options, enum side side,
		     struct comparison *comparison)
{
	int error = 0;

	hint_at_lone_folder(&options->traces[side]);
	for (size_t i = 0; i < options->traces[side].count && !error; i++) {
		struct report *report;

		error = load_report(options->traces[side].items[i], (struct report_scope){ 0 },
				    &report);
		if (!error)
			error = comparison__add(comparison, side, report);
		report__destroy(report);
	}
	return error;
}

static bool passes_gate(const struct comparison *comparison, double percent)
{
	bool passes = true;

	fflush(stdout);
	for (size_t i = 0; i < comparison__count(comparison) && !isnan(percent); i++) {
		const struct subject *subject = comparison__subject(comparison, i);
		struct change change = change__of(subject);

		if (change__exceeds(&change, percent)) {
			log__print("%s%s%s is %.1f%% slower, which is above %g%%",
				   subject->name->text, subject->host ? " on " : "",
				   subject->host ? subject->host->text : "", change.wall.percent,
				   percent);
			passes = false;
		}
	}
	return passes;
}

static int compare(const struct compare_options *options)
{
	CLEANUP(comparison__free) struct comparison comparison = { 0 };
	int error = 0;

	if (!options->traces[SIDE_BASE].count || !options->traces[SIDE_NEW].count) {
		log__print("compare needs traces on both sides: weft compare BASE... --vs NEW...");
		return EXIT_USAGE;
	}
	log__hold_warnings();
	for (int side = 0; side < SIDES && !error; side++)
		error = load_side(options, side, &comparison);
	log__release_warnings();
	if (error || comparison__finish(&comparison))
		return EXIT_FAILURE;
	if (options->html)
		error = page_path__check(options->html);
	if (!error && options->html)
		error = comparison_json__write_page(options->html, &comparison);
	if (!error && options->json)
		error = json__write(stdout, false, comparison_json__write, &comparison);
	else if (!error)
		error = comparison_text__print(&comparison);
	if (error || !passes_gate(&comparison, options->fail_above))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	struct compare_options options = { .fail_above = NAN };
	int rest, result = options__parse(&compare_command, argc, argv, &options, &rest);
	int status = !result ? compare(&options) : options__exit_status(result);

	vector__free(&options.traces[SIDE_BASE]);
	vector__free(&options.traces[SIDE_NEW]);
	return status;
}

static const struct cli_option table[] = {
	{ "vs", 0, NULL, set_new_side, "The traces after this are the new runs" },
	{ "json", 0, NULL, set_json, "Print JSON in place of text" },
	{ "html", 0, "FILE", set_html, "Also write a self-contained page" },
	{ "fail-above", 0, "PERCENT", set_fail_above,
	  "Exit 1 if a phase or span is slower by more,\nunless that is known to be noise" },
};

const struct cli_command compare_command = {
	.name = "compare",
	.summary = "Say what changed between runs, and why",
	.usage = "  weft compare BASE... --vs NEW... [OPTION...]\n",
	.examples = "  weft compare old.pftrace --vs new.pftrace\n  weft compare old/*.pftrace "
		    "--vs new/*.pftrace --fail-above 5\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.take_operand = add_trace,
	.run = run,
};
