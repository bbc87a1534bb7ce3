/* The page's data: the report's JSON with its lists cut short, plus sentences, charts and flames.
 */
#include "report/html.h"

#include "report/answer.h"
#include "report/json.h"
#include "report/page.h"
#include "report/page/charts.h"
#include "report/page/flames.h"
#include "report/waits_text.h"
#include "report/why/sentences.h"
#include "report/why/summary_json.h"

struct opening {
	const struct report *report;
	const struct thread_row *busiest; /* or NULL */
};

struct one_path {
	const struct path_summary *summary;
	const struct trace_header *headers;
};

static void write_row_counts(struct json *json, const struct report *report)
{
	json__object(json, "row_counts");
	json__integer(json, "phase_totals", report->phase_totals.count);
	json__integer(json, "commands", report__count(report, TALLY_COMMANDS));
	json__integer(json, "syscalls", report__count(report, TALLY_SYSCALLS));
	json__integer(json, "spans", report__count(report, TALLY_SPANS));
	json__integer(json, "operations", report__count(report, TALLY_OPERATIONS));
	json__integer(json, "waits", report->waits.rows.count);
	json__integer(json, "stuck", report->stuck.count);
	json__integer(json, "functions", report->profile.functions.functions.count);
	json__integer(json, "disks", report->sources.disks.rows.count);
	json__integer(json, "reclaim", report->sources.reclaim.rows.count);
	json__integer(json, "connections", report->sources.peers.rows.count);
	json__integer(json, "phase_paths", report->paths.phases_left_out);
	json__end_object(json);
}

static void print_subject(FILE *out, const void *context)
{
	path_sentences__subject(out, ((const struct one_path *)context)->summary);
}

static void print_finding(FILE *out, const void *context)
{
	const struct one_path *path = context;

	if (path->summary->finding_count)
		path_sentences__finding(out, path->summary, 0, path->headers);
}

static void print_chain(FILE *out, const void *context)
{
	const struct one_path *path = context;

	path_sentences__chain(out, path->summary, path->headers);
}

/* An item for each of `paths`. Only the first is shown with its chain. */
static int write_path_sentences(struct json *json, const struct path_overview *paths)
{
	int error = 0;

	json__array(json, "path_sentences");
	for (size_t i = 0; i < paths->summaries.count && !error; i++) {
		struct one_path path = { &paths->summaries.items[i], paths->headers };

		json__object(json, NULL);
		error = path_json__printed(json, "took", print_subject, &path);
		if (!error)
			error = path_json__printed(json, "finding", print_finding, &path);
		if (!error && !i)
			error = path_json__printed(json, "chain_text", print_chain, &path);
		json__end_object(json);
	}
	json__end_array(json);
	return error;
}

static void print_size(FILE *out, const void *context)
{
	answer__size(out, ((const struct opening *)context)->report);
}

static void print_deadlocks(FILE *out, const void *context)
{
	waits_text__deadlocks(out, ((const struct opening *)context)->report);
}

static void print_sums(FILE *out, const void *context)
{
	const struct opening *opening = context;

	answer__sums(out, opening->report, opening->busiest);
}

static int write_opening(struct json *json, const struct report *report)
{
	AUTO_VECTOR struct thread_rows busiest = { 0 };
	int error = report__busiest_threads(report, 1, &busiest);
	struct opening opening = { report, busiest.items };

	if (!error)
		error = path_json__printed(json, "size_text", print_size, &opening);
	if (!error)
		error = path_json__printed(json, "deadlock_text", print_deadlocks, &opening);
	if (!error)
		error = path_json__printed(json, "sums_text", print_sums, &opening);
	return error ? error : write_path_sentences(json, &report->paths);
}

static int write_data(struct json *json, const void *context, size_t rows)
{
	const struct report *report = context;
	int error = report_json__write(json, report, rows);

	json__bool(json, "has_sched", report->has_sched);
	split_json__write(json, "aside_ns", &report->aside);
	write_row_counts(json, report);
	page_charts__write(json, report);
	if (!error)
		error = write_opening(json, report);
	return error ? error : page_flames__of_report(json, report, rows);
}

int report_html__write(const char *path, const struct report *report)
{
	return page__write(path, PAGE_REPORT, write_data, report);
}
