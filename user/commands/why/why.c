/* `weft why`: the critical path of a command, a phase, a span, a syscall or a thread. */
#include <errno.h>

#include "analysis/path/builder.h"
#include "base/log.h"
#include "base/units.h"
#include "commands/commands.h"
#include "commands/page_path.h"
#include "commands/why/missing.h"
#include "commands/why/path_track.h"
#include "formats/output_name.h"
#include "report/why/json.h"
#include "report/why/text.h"
#include "timeline/single_pass.h"

struct why_options {
	struct question question;
	bool json;
	const char *trace, *html, *output;
	uint64_t rows;
};

static struct question *question_of(void *settings)
{
	return &((struct why_options *)settings)->question;
}

static int set_trace(void *settings, const char *value)
{
	struct why_options *options = settings;

	if (options->trace)
		return log__fail(EINVAL,
				 "why takes one trace, but '%s' is a second; see `weft merge`",
				 value);
	options->trace = value;
	return 0;
}

static int set_subject(void *settings, enum subject_kind kind, const char *pattern)
{
	struct question *question = question_of(settings);

	if (question->kind != SUBJECT_COMMAND)
		return log__fail(EINVAL,
				 "why takes only one of --phase, --span, --syscall and --tid");
	question->kind = kind;
	question->pattern = pattern;
	return 0;
}

static int set_phase(void *settings, const char *value)
{
	return set_subject(settings, SUBJECT_PHASE, value);
}

static int set_span(void *settings, const char *value)
{
	return set_subject(settings, SUBJECT_SPAN, value);
}

static int set_syscall(void *settings, const char *value)
{
	return set_subject(settings, SUBJECT_SYSCALL, value);
}

static int set_tid(void *settings, const char *value)
{
	int error = options__tid(value, &question_of(settings)->tid);

	return error ? error : set_subject(settings, SUBJECT_THREAD, NULL);
}

static int set_slowest(void *settings, const char *value)
{
	uint64_t *count = &question_of(settings)->slowest;

	if (units__parse_count(value, count) || !*count)
		return log__fail(EINVAL, "--slowest: '%s' is not a number from 1 up", value);
	return 0;
}

static int set_from(void *settings, const char *value)
{
	return options__time("--from", value, &question_of(settings)->from_ns);
}

static int set_to(void *settings, const char *value)
{
	return options__end_time(value, &question_of(settings)->to_ns);
}

static int set_rows(void *settings, const char *value)
{
	return options__rows(value, &((struct why_options *)settings)->rows);
}

OPTION_SETTER(set_json, struct why_options, json, true)
OPTION_SETTER(set_html, struct why_options, html, value)
OPTION_SETTER(set_output, struct why_options, output, value)

static int check(const struct why_options *options)
{
	const struct question *question = &options->question;

	if (!options->trace)
		return log__fail(EINVAL, "why needs a trace, as in `weft why weft.pftrace`");
	if (question->to_ns && question->to_ns <= question->from_ns)
		return log__fail(EINVAL, "--to must be later than --from");
	if (options->output && strcmp(options->output, "-") == 0)
		return log__fail(EINVAL,
				 "-o needs a file, since the answer goes to standard output");
	if (options->output && export__format_of(options->output)->holds_stacks)
		return log__fail(
			EINVAL,
			"-o: a file of stacks cannot show a path; name a .pftrace or a .json");
	return 0;
}

static bool has_answer(const struct explanation *explanation)
{
	const struct path_survey *survey = explanation->survey;

	return explanation->instance_count || (survey->lacks_command && survey->stages.list.count);
}

static int answer(const struct why_options *options, struct single_pass *pass,
		  const struct explanation *explanation)
{
	int error = options->html ? page_path__check(options->html) : 0;

	if (!error && options->html)
		error = why_json__write_page(options->html, explanation);
	if (!error && options->output)
		error = path_track__write(options->output, single_pass__timeline(pass),
					  explanation);
	if (error)
		return error;
	if (options->json)
		return json__write(stdout, false, why_json__write, explanation);
	why_text__print(explanation, options->rows);
	return explanation->survey->graph->error;
}

static int explain(const struct why_options *options, struct single_pass *pass, struct names *names)
{
	struct path_builder *builder = path_builder__create(
		&options->question, single_pass__headers(pass), single_pass__state(pass), names);
	struct explanation explanation;
	struct path_survey *survey;
	int error;

	if (!builder)
		return log__out_of_memory();
	error = single_pass__play(pass, path_builder__sink(builder));
	survey = path_builder__finish(builder);
	survey->damaged_chunks = single_pass__damaged_chunks(pass);
	graph__check(survey->graph, error);
	error = explanation__make(&explanation, survey);
	if (!error)
		error = has_answer(&explanation) ? answer(options, pass, &explanation)
						 : missing_subject__report(survey, options->trace);
	explanation__free(&explanation);
	return error;
}

static int run(int argc, char **argv)
{
	struct why_options options = { .rows = DEFAULT_ROWS };
	int rest, error = options__parse(&why_command, argc, argv, &options, &rest);
	struct single_pass *pass = NULL;
	struct names *names = NULL;

	if (!error)
		error = check(&options);
	if (error)
		return options__exit_status(error);
	log__hold_warnings();
	error = options.output ? single_pass__open_timeline(options.trace, options.output, &pass)
			       : single_pass__open(options.trace, &pass);
	if (!error) {
		names = single_pass__take_names(pass);
		error = explain(&options, pass, names);
	}
	single_pass__close(pass);
	names__destroy(names);
	log__release_warnings();
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option table[] = {
	{ "phase", 0, "NAME", set_phase, "Explain the phases of this name; a glob" },
	{ "span", 0, "NAME", set_span, "Explain these spans or operations; a glob" },
	{ "syscall", 0, "NAME", set_syscall, "Explain these syscalls; a glob" },
	{ "tid", 0, "TID", set_tid, "Explain this thread" },
	{ "slowest", 0, "N", set_slowest, "Take the N longest, and set them against the median" },
	{ "from", 0, "TIME", set_from, "Begin this long after the trace's start" },
	{ "to", 0, "TIME", set_to, "End this long after the trace's start" },
	{ "json", 0, NULL, set_json, "Print JSON, with every path, in place of text" },
	{ "html", 0, "FILE", set_html, "Also draw the paths on a self-contained page" },
	{ "output", 'o', "TRACE", set_output, "Also write the trace with the paths as a track" },
	{ "top", 0, "N", set_rows, "Rows in each text table; default 10" },
};

const struct cli_command why_command = {
	.name = "why",
	.summary = "Name the chain of threads that made something slow",
	.usage = "  weft why TRACE [--phase NAME | --span NAME | --syscall NAME | --tid TID] "
		 "[OPTION...]\n",
	.examples = "  weft why weft.pftrace\n"
		    "  weft why weft.pftrace --span request --slowest 1\n"
		    "  weft why weft.pftrace --phase 'epoch*' --html epoch.html -o path.pftrace\n",
	.options = table,
	.option_count = ARRAY_SIZE(table),
	.take_operand = set_trace,
	.run = run,
};
