#include "report/why/overview.h"

#include "analysis/path/question.h"
#include "base/units.h"
#include "report/split_json.h"
#include "report/why/sentences.h"
#include "report/why/summary_json.h"

static void print_phase(FILE *out, const struct report *report, const struct path_summary *summary)
{
	fputs("  ", out);
	path_sentences__subject(out, summary);
	if (summary->finding_count) {
		fputs(": ", out);
		path_sentences__finding(out, summary, 0, report->paths.headers);
	}
	fputc('\n', out);
}

void why_overview__print(FILE *out, const struct report *report, size_t rows)
{
	const struct path_overview *paths = &report->paths;
	uint64_t left_out = paths->phases_left_out;
	size_t phases = 0;

	vector__for_each (&paths->summaries, summary) {
		if (summary->kind == SUBJECT_COMMAND || report->only_phase) {
			path_sentences__subject(out, summary);
			fprintf(out, ". %s:\n",
				summary->count > 1 ? "Their critical paths" : "Its critical path");
			path_sentences__chain(out, summary, paths->headers);
		} else if (phases == rows) {
			left_out++;
		} else {
			if (!phases++)
				fputs("The most on each phase's critical path:\n", out);
			print_phase(out, report, summary);
		}
	}
	if (left_out)
		fprintf(out, "`weft why --phase NAME` has the paths of %s more phase%s.\n",
			units__count(left_out).text, left_out == 1 ? "" : "s");
}

void why_overview__write(struct json *json, const struct report *report)
{
	json__array(json, "paths");
	vector__for_each (&report->paths.summaries, summary) {
		json__object(json, NULL);
		json__text(json, "subject", subject_kind_names[summary->kind]);
		json__text(json, "name", summary->name ? summary->name->text : NULL);
		json__integer(json, "count", summary->count);
		json__integer(json, "total_ns", summary->total_ns);
		json__bool(json, "partial", summary->is_partial);
		split_json__write(json, "time_ns", &summary->time);
		path_json__summary(json, summary, report->paths.headers);
		json__end_object(json);
	}
	json__end_array(json);
}
