#include "report/why/answer.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"

#define MAX_SENTENCES 3
/* An instance that takes this many times the median deserves a look of its own. */
#define OUTLIER_RATIO 3
#define PLAIN_IN_A_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/"

static void print_ratio(FILE *out, uint64_t ns, uint64_t median_ns)
{
	double ratio = (double)ns / (double)MAX(median_ns, 1);

	if (ratio < 10)
		fprintf(out, "%.1f times", ratio);
	else
		fprintf(out, "%s times", units__count((uint64_t)ratio).text);
}

static void print_subject(FILE *out, const struct explanation *explanation)
{
	const struct path_summary *summary = &explanation->summary;
	uint64_t median_ns = path_subject__duration(&explanation->median);
	bool is_tail = summary->count < explanation->instance_count;

	path_sentences__subject(out, summary);
	if (is_tail) {
		fputs(summary->count > 1 ? ", on average " : ", ", out);
		print_ratio(out, summary->total_ns / summary->count, median_ns);
		fprintf(out, " the median of %s", units__count(explanation->instance_count).text);
	}
	fprintf(out, ". %s:\n", summary->count > 1 ? "Their critical paths" : "Its critical path");
}

static void print_differences(FILE *out, const struct explanation *explanation)
{
	if (explanation->differences.count)
		fprintf(out, "Against the median one, of %s:\n",
			units__time(path_subject__duration(&explanation->median)).text);
	for (size_t i = 0; i < MIN(explanation->differences.count, MAX_SENTENCES); i++) {
		const struct path_difference *difference = &explanation->differences.items[i];

		fprintf(out, "  %s more of ",
			units__time(difference->slow_ns - difference->median_ns).text);
		text__print(out, path_sentences__item(difference->item).text, 0);
		fputc('\n', out);
	}
}

static void print_outlier(FILE *out, const struct explanation *explanation)
{
	struct path_subject slowest = explanation__subject(explanation, 0);
	uint64_t median_ns = path_subject__duration(&explanation->median);

	if (explanation->survey->question.slowest ||
	    path_subject__duration(&slowest) / OUTLIER_RATIO <= median_ns)
		return;
	fprintf(out, "The slowest took %s, ", units__time(path_subject__duration(&slowest)).text);
	print_ratio(out, path_subject__duration(&slowest), median_ns);
	fputs(" the median; `--slowest 1` says why.\n", out);
}

static void print_args(FILE *out, const struct explanation *explanation)
{
	const char *args = explanation->survey->slowest_args.text;

	if (!*args)
		return;
	fputs(explanation->summary.count > 1 ? "The slowest one's arguments: " : "Its arguments: ",
	      out);
	text__print(out, args, 0);
	fputc('\n', out);
}

/* So that the hint can be pasted into a shell. */
static void print_quoted(FILE *out, const char *word)
{
	bool is_plain = !word[strspn(word, PLAIN_IN_A_SHELL)];

	if (is_plain) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (const char *at = word; *at; at += *at == '\'') {
		size_t length = strcspn(at, "'");
		AUTO_FREE char *part = strndup(at, length);

		text__print(out, part ? part : "", 0);
		at += length;
		if (*at)
			fputs("'\\''", out);
	}
	fputc('\'', out);
}

/* For a question that names no subject. */
static void print_span_hint(FILE *out, const struct explanation *explanation)
{
	const struct path_survey *survey = explanation->survey;
	const struct path_finding *finding = explanation->summary.findings;

	if (!finding->span || (survey->question.kind != SUBJECT_COMMAND && !survey->lacks_command))
		return;
	text__print(out, path_sentences__task(&finding->task, survey->headers).text, 0);
	fprintf(out, " spent %s in one span; `--span ", units__time(finding->span_ns).text);
	print_quoted(out, finding->span->text);
	fputs(" --slowest 1` explains the longest of that name.\n", out);
}

static void print_trigger(FILE *out, const struct path_survey *survey)
{
	const struct dump_reason *dump = &survey->dump;
	const char *host = survey->graph->host_count > 1 ? survey->headers[dump->host].host : NULL;
	struct label label = graph__label(survey->graph, dump->thread);

	if (!dump->dump_count)
		return;
	text__print(out, dump_reason__sentence(dump, label.text, host, survey->start_ns).text, 0);
	fputc('\n', out);
}

struct path_text why_answer__rank(const struct late_rank *rank, const struct trace_header *headers)
{
	bool names_host = headers->host_count > 1;
	struct path_text words;

	if (rank->rank.is_known)
		snprintf(words.text, sizeof(words.text), "rank %u%s%s", rank->rank.number,
			 names_host ? " on " : "", names_host ? headers[rank->host].host : "");
	else
		snprintf(words.text, sizeof(words.text), "%s", headers[rank->host].host);
	return words;
}

static void print_straggler(FILE *out, const struct straggling *straggling,
			    const struct trace_header *headers)
{
	const struct late_rank *worst = straggling->ranks.items;

	fputs("In ", out);
	text__print(out, straggling->name->text, 0);
	fputs(", ", out);
	text__print(out, why_answer__rank(worst, headers).text, 0);
	fprintf(out, " came last in %s of %s round%s, and each other rank waited %s for it.\n",
		units__count(worst->times_last).text, units__count(straggling->rounds).text,
		straggling->rounds == 1 ? "" : "s", units__time(worst->others_waited_ns).text);
	if (!straggling->doing.finding_count)
		return;
	fputs("  ", out);
	path_sentences__finding(out, &straggling->doing, 0, headers);
	fputc('\n', out);
}

static void print_figure(FILE *out, const char *what, int64_t ns)
{
	fprintf(out, "%s %s", what,
		ns == UNKNOWN_FIGURE ? "unknown" : units__time((uint64_t)ns).text);
}

static void print_stage(FILE *out, const struct stage *stage)
{
	const struct spark_task *task = &stage->slowest;

	fprintf(out, "In stage %" PRId64 ", task %" PRId64 " took %s, ", task->stage, task->id,
		units__time(task->duration_ns).text);
	print_ratio(out, task->duration_ns, stage->median_ns);
	fprintf(out, " the median of %s (%s).\n  executor ",
		units__count(stage->durations.count).text, units__time(stage->median_ns).text);
	text__print(out, task->executor->text, 0);
	print_figure(out, ": shuffle fetch", task->figures[TASK_FETCH_WAIT_NS]);
	print_figure(out, ", shuffle write", task->figures[TASK_SHUFFLE_WRITE_NS]);
	print_figure(out, ", GC", task->figures[TASK_GC_NS]);
	fputc('\n', out);
}

void why_answer__print(FILE *out, const struct explanation *explanation)
{
	const struct path_survey *survey = explanation->survey;
	const struct stragglings *stragglers = &explanation->stragglers;

	if (explanation->summary.count) {
		print_subject(out, explanation);
		path_sentences__chain(out, &explanation->summary, survey->headers);
		print_differences(out, explanation);
		print_outlier(out, explanation);
		print_args(out, explanation);
		print_span_hint(out, explanation);
	}
	print_trigger(out, survey);
	for (size_t i = 0; i < MIN(stragglers->count, MAX_SENTENCES); i++)
		if (stragglers->items[i].stands_out)
			print_straggler(out, &stragglers->items[i], survey->headers);
	vector__for_each (&survey->stages.list, stage) {
		if ((*stage)->is_asked) {
			print_stage(out, *stage);
			break;
		}
	}
}
