#include "report/headline.h"

#include <math.h>

#include "analysis/path_growth.h"
#include "base/text.h"
#include "base/units.h"
#include "report/phrases.h"
#include "report/why/sentences.h"

#define MAX_NAME_WIDTH 120
/*
 * The whole recording changes whenever a phase or span does. So one of those is named
 * instead, if it has this share of the change.
 */
#define SHARE_OF_WHOLE 0.25

/* Keeps an error of rounding from raising a whole percentage to the next. */
#define ROUNDING_SLACK 1e-9

/* A rank is a sum of these. */
enum {
	RANK_ALL_HOSTS = 1,
	RANK_KNOWN_NOISE = 2,
};

enum topic {
	TOPIC_SLOWER,
	TOPIC_FASTER,
	TOPIC_MORE_CPU,
	TOPIC_LESS_CPU,
	TOPIC_NOISY_WALL,
	TOPIC_NOISY_CPU,
	TOPIC_LEAST_SENSITIVE,
	TOPICS,
};

/* The best row so far for a topic. A higher rank beats any weight. */
struct pick {
	const struct subject *subject;
	int rank;
	double weight;
};

struct survey {
	struct pick picks[TOPICS];
	size_t added, removed, unjudged;
	bool has_cpu_time;
};

struct line {
	FILE *out;
	size_t sentences;
};

static void offer(struct pick *pick, const struct subject *subject, int rank, double weight)
{
	if (!pick->subject || rank > pick->rank || (rank == pick->rank && weight > pick->weight))
		*pick = (struct pick){ subject, rank, weight };
}

static double weight_of(const struct subject *subject, double ns)
{
	return fabs(ns) * (subject->is_whole ? SHARE_OF_WHOLE : 1);
}

static int rank_of(const struct subject *subject)
{
	return subject->host ? 0 : RANK_ALL_HOSTS;
}

static void offer_change(struct pick *up, struct pick *down, const struct subject *subject,
			 const struct finding *finding)
{
	int direction = finding__direction(finding);
	int rank = rank_of(subject);

	if (finding->verdict != VERDICT_NOISE_UNKNOWN)
		rank += RANK_KNOWN_NOISE;
	if (direction)
		offer(direction > 0 ? up : down, subject, rank,
		      weight_of(subject, finding->delta_ns));
}

/* The row in which most time could hide. */
static void offer_noise(struct pick *pick, const struct subject *subject,
			const struct finding *finding)
{
	double hidden_ns = finding->sides[SIDE_BASE].median_ns * finding->detectable_percent / 100;

	if (finding->is_too_noisy)
		offer(pick, subject, rank_of(subject), weight_of(subject, hidden_ns));
}

static void note_change(struct survey *survey, const struct change *change)
{
	const struct subject *subject = change->subject;
	const struct finding *wall = &change->wall, *cpu = &change->cpu;
	struct pick *picks = survey->picks;

	offer_change(&picks[TOPIC_SLOWER], &picks[TOPIC_FASTER], subject, wall);
	offer_change(&picks[TOPIC_MORE_CPU], &picks[TOPIC_LESS_CPU], subject, cpu);
	offer_noise(&picks[TOPIC_NOISY_WALL], subject, wall);
	offer_noise(&picks[TOPIC_NOISY_CPU], subject, cpu);
	if (!isnan(wall->detectable_percent))
		offer(&picks[TOPIC_LEAST_SENSITIVE], subject, 0, wall->detectable_percent);
	survey->has_cpu_time |= cpu->verdict != VERDICT_UNMEASURED;
	if (subject->host)
		return;
	if (wall->verdict == VERDICT_ADDED)
		survey->added++;
	if (wall->verdict == VERDICT_REMOVED)
		survey->removed++;
	if (wall->verdict == VERDICT_NOISE_UNKNOWN)
		survey->unjudged++;
}

static FILE *next_sentence(struct line *line)
{
	if (line->sentences++)
		fputc(' ', line->out);
	return line->out;
}

static void print_subject(FILE *out, const struct subject *subject)
{
	text__print(out, subject->name->text, MAX_NAME_WIDTH);
	if (subject->host) {
		fputs(" on ", out);
		text__print(out, subject->host->text, MAX_NAME_WIDTH);
	}
}

/* What grew from nothing has no percentage. */
static void print_amount(FILE *out, const struct finding *finding)
{
	if (isnan(finding->percent))
		fputs(units__time((uint64_t)fabs(finding->delta_ns)).text, out);
	else
		fprintf(out, "%.1f%%", fabs(finding->percent));
}

static void print_cause(FILE *out, const struct change *change)
{
	if (change->cpu.verdict == VERDICT_UNMEASURED) {
		fputs(", and has no scheduling events to say why", out);
		return;
	}
	if (change->cause == PARTS)
		return;
	fprintf(out, ", mostly from time spent %s",
		change->cause == PART_OTHER ? "in no known way" : part_phrases[change->cause]);
	if (change->second_cause != PARTS)
		fprintf(out, " and %s", part_phrases[change->second_cause]);
}

static void say_path(struct line *line, const struct change *change)
{
	struct path_growth growths[MAX_GROWTHS];

	if (!path_growth__find(change, growths))
		return;
	fprintf(next_sentence(line), "Its critical path has %s %s of ",
		units__time(path_growth__size(growths)).text,
		change->wall.delta_ns > 0 ? "more" : "less");
	text__print(line->out, path_sentences__item(growths->item).text, 0);
	fputc('.', line->out);
}

static void say_wall(struct line *line, const struct pick *pick)
{
	struct change change;

	if (!pick->subject)
		return;
	change = change__of(pick->subject);
	print_subject(next_sentence(line), pick->subject);
	fputs(" is ", line->out);
	print_amount(line->out, &change.wall);
	fputs(change.wall.delta_ns > 0 ? " slower" : " faster", line->out);
	print_cause(line->out, &change);
	fputc('.', line->out);
	say_path(line, &change);
}

static void say_cpu(struct line *line, const struct pick *pick)
{
	struct change change;

	if (!pick->subject)
		return;
	change = change__of(pick->subject);
	print_subject(next_sentence(line), pick->subject);
	fputs(" uses ", line->out);
	print_amount(line->out, &change.cpu);
	fprintf(line->out, " %s CPU time.", change.cpu.delta_ns > 0 ? "more" : "less");
}

static void say_function(struct line *line, const struct function_changes *functions)
{
	static const char *const times[FUNCTION_FIGURES] = { "CPU time",
							     "CPU time with its callees",
							     "time blocked" };
	const struct function_change *change = functions->items;
	const struct function_change *suspect = function_changes__suspect(functions);
	const struct finding *finding;

	if (!functions->count || change->weight <= 0)
		return;
	finding = function_change__main(change);
	fputs("The function ", next_sentence(line));
	path_sentences__function(line->out, &change->frame);
	fputs(" takes ", line->out);
	print_amount(line->out, finding);
	fprintf(line->out, " %s %s.", finding->delta_ns > 0 ? "more" : "less", times[change->main]);
	if (!suspect)
		return;
	fputs("It may be waiting for ", next_sentence(line));
	path_sentences__function(line->out, &suspect->frame);
	fprintf(line->out, ", whose CPU time moved by %+.1f%%, which is within the noise.",
		suspect->findings[FUNCTION_OWN].percent);
}

static void say_noise(struct line *line, const struct pick *pick, bool is_cpu)
{
	struct change change = change__of(pick->subject);
	const struct finding *finding = is_cpu ? &change.cpu : &change.wall;

	fprintf(next_sentence(line),
		"The runs are too noisy to show a change of less than %.0f%% in the %s time of ",
		ceil(finding->detectable_percent), is_cpu ? "CPU" : "wall");
	print_subject(line->out, pick->subject);
	fprintf(line->out, ", whose median moved by %+.1f%%.", finding->percent);
}

static void say_names(struct line *line, const struct survey *survey)
{
	if (survey->added || survey->removed)
		fprintf(next_sentence(line), "Phases and spans: %s added, %s removed.",
			units__count(survey->added).text, units__count(survey->removed).text);
}

static void say_nothing_changed(struct line *line, const struct survey *survey)
{
	const struct pick *least_sensitive = &survey->picks[TOPIC_LEAST_SENSITIVE];

	if (!least_sensitive->subject && survey->unjudged) {
		fprintf(next_sentence(line),
			"No time differs by %d%% or more, but the noise is unknown.",
			MIN_REAL_PERCENT);
		return;
	}
	fputs(survey->added || survey->removed
		      ? "No time that both sides have changed beyond the noise."
		      : "Nothing changed beyond the noise.",
	      next_sentence(line));
	if (least_sensitive->subject)
		fprintf(next_sentence(line), "A change of %.0f%% in wall time would have shown.",
			ceil(least_sensitive->weight - ROUNDING_SLACK));
	if (!survey->has_cpu_time)
		fputs("CPU time was not recorded.", next_sentence(line));
}

static bool outweighs(const struct pick *pick, const struct pick *other)
{
	return pick->rank == other->rank ? pick->weight > other->weight : pick->rank > other->rank;
}

void headline__print(FILE *out, const struct comparison *comparison)
{
	struct survey survey = { 0 };
	const struct pick *picks = survey.picks;
	struct line line = { .out = out };
	bool is_mostly_faster;

	for (size_t i = 0; i < comparison__count(comparison); i++) {
		struct change change = change__of(comparison__subject(comparison, i));

		note_change(&survey, &change);
	}
	is_mostly_faster = outweighs(&picks[TOPIC_FASTER], &picks[TOPIC_SLOWER]);
	if (is_mostly_faster)
		say_wall(&line, &picks[TOPIC_FASTER]);
	say_wall(&line, &picks[TOPIC_SLOWER]);
	if (!is_mostly_faster)
		say_wall(&line, &picks[TOPIC_FASTER]);
	if (picks[TOPIC_MORE_CPU].subject)
		say_cpu(&line, &picks[TOPIC_MORE_CPU]);
	else
		say_cpu(&line, &picks[TOPIC_LESS_CPU]);
	say_function(&line, &comparison->functions);
	if (picks[TOPIC_NOISY_WALL].subject)
		say_noise(&line, &picks[TOPIC_NOISY_WALL], false);
	else if (picks[TOPIC_NOISY_CPU].subject)
		say_noise(&line, &picks[TOPIC_NOISY_CPU], true);
	if (!line.sentences)
		say_nothing_changed(&line, &survey);
	say_names(&line, &survey);
}
