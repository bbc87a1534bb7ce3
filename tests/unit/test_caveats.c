/* Where the texts of a report and a comparison say what was left out or retimed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "base/util.h"
#include "report/comparison_text.h"
#include "report/text.h"
#include "unit.h"

#define START 1000

static int print_report(const struct report *report)
{
	return report_text__print(report, 1);
}

static int print_comparison(const struct report *report)
{
	CLEANUP(comparison__free) struct comparison comparison = { 0 };

	assert_int_equal(comparison__add(&comparison, SIDE_BASE, report), 0);
	assert_int_equal(comparison__add(&comparison, SIDE_NEW, report), 0);
	return comparison_text__print(&comparison);
}

/* What `print` says of a trace that holds one omission. The caller frees it. */
static char *text_with(enum omission_kind kind, uint64_t count, int (*print)(const struct report *))
{
	struct trace_header header = { .start_ns = START, .options = "" };
	struct event omission = { START + 1, EVENT_OMISSION, .omission = { count, kind } };
	struct event end = { .ts = START + 2, .kind = EVENT_END };
	AUTO_STATE tasks = state__create(1);
	struct analyser *analyser = analyser__create(&header, tasks, names__create(), NULL);
	struct sink sink = analyser__sink(analyser);
	FILE *terminal = stdout;
	struct report *report;
	size_t size;
	char *text;
	int error;

	assert_int_equal(sink__put(&sink, &omission), 0);
	assert_int_equal(sink__put(&sink, &end), 0);
	assert_int_equal(analyser__finish(analyser, &report), 0);
	stdout = open_memstream(&text, &size);
	error = print(report);
	fclose(stdout);
	stdout = terminal;
	assert_int_equal(error, 0);
	report__destroy(report);
	return text;
}

static void assert_framed(char *text, const char *before, const char *body, const char *after)
{
	char expected[4096];

	snprintf(expected, sizeof(expected), "%s%s%s", before, body, after);
	assert_string_equal(text, expected);
	free(text);
}

static void a_warning_comes_first_and_retimed_events_last(void **state)
{
	char *report = text_with(OMITTED_RETIMED, 0, print_report);
	char *comparison = text_with(OMITTED_RETIMED, 0, print_comparison);

	(void)state;
	assert_framed(text_with(OMITTED_RETIMED, 1, print_report), "", report,
		      "\nNote: 1 event was given a later time, for arriving late.\n");
	assert_framed(text_with(OMITTED_RETIMED, 1, print_comparison), "", comparison,
		      "\nNote: 2 events were given a later time, for arriving late.\n");
	assert_framed(text_with(OMITTED_MAPPINGS, 1, print_report),
		      "WARNING: 1 mapping of code was left out, so some frames are unknown.\n",
		      report, "");
	assert_framed(text_with(OMITTED_MAPPINGS, 1, print_comparison),
		      "WARNING: 2 mappings of code were left out, so some frames are unknown.\n",
		      comparison, "");
	free(report);
	free(comparison);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_warning_comes_first_and_retimed_events_last),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
