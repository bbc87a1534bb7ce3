#include "commands/load_report.h"

#include <string.h>

#include "analysis/analysis.h"
#include "analysis/path/builder.h"
#include "base/log.h"
#include "model/tee.h"
#include "timeline/single_pass.h"

/* Makes a trace of one host out of a merged one. */
struct host_filter {
	uint16_t host;
	uint64_t last_ts;
	struct sink sink;
};

static int pass_one_host(void *context, const struct event *event)
{
	struct host_filter *filter = context;
	struct event own = *event;

	own.host = 0;
	if (event->kind == EVENT_END)
		own.ts = filter->last_ts;
	else if (event->host == filter->host)
		filter->last_ts = event->ts;
	else
		return 0;
	return sink__put(&filter->sink, &own);
}

/* With a filter, `headers` and `state` are those of what it lets through. */
static int analyse(struct single_pass *pass, const struct trace_header *headers,
		   struct state *state, struct host_filter *filter, struct report_scope scope,
		   struct report **report)
{
	const char *only_phase = scope.only_phase;
	struct question question = { .kind = only_phase ? SUBJECT_PHASE : SUBJECT_COMMAND,
				     .pattern = only_phase,
				     .is_for_report = true };
	struct names *names = single_pass__take_names(pass);
	struct analyser *analyser = analyser__create(headers, state, names, only_phase);
	struct path_builder *builder =
		analyser ? path_builder__create(&question, headers, state, names) : NULL;
	struct sink sink = analyser__sink(analyser);
	struct path_survey *survey;
	int error, last_error;
	struct tee tee;

	if (!builder) {
		if (analyser)
			analyser__finish(analyser, report);
		return log__out_of_memory();
	}
	if (scope.is_for_page)
		analyser__keep_stack_choices(analyser);
	sink = tee__sink(&tee, sink, path_builder__sink(builder));
	if (filter) {
		filter->sink = state__sink(state, sink);
		sink = (struct sink){ pass_one_host, filter };
	}
	error = single_pass__play(pass, sink);
	last_error = analyser__finish(analyser, report);
	(*report)->damaged_chunks = single_pass__damaged_chunks(pass);
	survey = path_builder__finish(builder);
	path_overview__fill(&(*report)->paths, survey);
	path_survey__destroy(survey);
	return error ? error : last_error;
}

static int analyse_host(struct single_pass *pass, struct report_scope scope, struct report **report)
{
	const struct trace_header *headers = single_pass__headers(pass);
	const char *name = scope.only_host;
	AUTO_STATE state = state__create(1);
	struct host_filter filter = { 0 };
	struct trace_header alone;

	while (filter.host < headers->host_count && strcmp(headers[filter.host].host, name) != 0)
		filter.host++;
	if (filter.host == headers->host_count)
		return log__fail(ENOENT,
				 "the trace has no host named '%s'; `weft report` without "
				 "--host lists them",
				 name);
	alone = headers[filter.host];
	alone.host_count = 1;
	return state ? analyse(pass, &alone, state, &filter, scope, report) : log__out_of_memory();
}

int load_report(const char *path, struct report_scope scope, struct report **report)
{
	struct single_pass *pass = NULL;
	int error = single_pass__open(path, &pass);

	*report = NULL;
	if (!error && scope.only_host)
		error = analyse_host(pass, scope, report);
	else if (!error)
		error = analyse(pass, single_pass__headers(pass), single_pass__state(pass), NULL,
				scope, report);
	single_pass__close(pass);
	if (!error && scope.only_phase && !(*report)->phases.count)
		error = log__fail(
			ENOENT,
			"%s has no phase named '%s'; `weft report` without --phase lists them",
			path, scope.only_phase);
	return error;
}
