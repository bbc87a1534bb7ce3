#include "analysis/functions/changes.h"

#include <math.h>

#include "base/clock.h"

/* A change counts from this share of a run's CPU time, or for blocks of its wall time. */
#define LEAST_SHARE 0.01
#define LEAST_BLOCKED_SHARE 0.02
/* The chance that sampling alone makes any function of a comparison look changed. */
#define FALSE_ALARM_CHANCE 0.001
/* The variance of a median is this many times that of a mean. */
#define MEDIAN_VARIANCE (M_PI / 2)
/* The rest of a run is a yardstick for a function if it is this share of that, or more. */
#define LEAST_REST 0.1
/* So that of a function and a caller that only wraps it, the function comes first. */
#define CALLER_DISCOUNT 0.9
#define BLOCK_DISCOUNT 0.5
#define LEAST_SHARE_OF_BLOCK 0.5

struct judge {
	const struct function_runs *runs;
	double least_ns[FUNCTION_FIGURES];
	double deviations; /* of the sampling error, that a change must exceed */
};

static struct judge prepare(const struct function_runs *runs)
{
	double running_ns = 0, duration_ns = 0, count = (double)runs->runs.count;
	struct judge judge = { .runs = runs };

	vector__for_each (&runs->runs, run) {
		running_ns += (double)run->running_ns / count;
		duration_ns += (double)run->duration_ns / count;
	}
	judge.least_ns[FUNCTION_OWN] = fmax(NS_PER_MS, running_ns * LEAST_SHARE);
	judge.least_ns[FUNCTION_TOTAL] = judge.least_ns[FUNCTION_OWN];
	judge.least_ns[FUNCTION_BLOCKED] = fmax(NS_PER_MS, duration_ns * LEAST_BLOCKED_SHARE);
	return judge;
}

static bool is_large(const struct judge *judge, const struct compared_function *function)
{
	for (const struct function_run *run = function->runs; run; run = run->next)
		for (int figure = 0; figure < FUNCTION_FIGURES; figure++)
			if ((double)run->ns[figure] >= judge->least_ns[figure])
				return true;
	return false;
}

/*
 * Samples are evenly spaced, so they miscount only where a thread enters or leaves a function: by
 * about one for each visit. A few runs can agree by luck, and their spread then hides that.
 */
static double sampling_error_ns(const struct function_runs *runs,
				const struct compared_function *function,
				enum function_figure figure)
{
	double variance = 0, period_ns = 0;

	for (const struct function_run *run = function->runs; run; run = run->next) {
		const struct sampled_run *sampled = &runs->runs.items[run->run];
		double step_ns = (double)sampled->period_ns / (double)runs->counts[sampled->side];

		variance += run->visits[figure] * step_ns * step_ns;
		period_ns = fmax(period_ns, (double)sampled->period_ns);
	}
	/* A median is a whole number of samples. */
	return variance > 0 ? sqrt(MEDIAN_VARIANCE * variance + period_ns * period_ns) : 0;
}

static struct finding judge_runs(const struct function_runs *runs, const double *by_run,
				 double floor_ns)
{
	double values[SIDES][runs->runs.count];
	struct figures sides[SIDES] = { { values[SIDE_BASE], 0 }, { values[SIDE_NEW], 0 } };

	for (size_t i = 0; i < runs->runs.count; i++) {
		struct figures *side = &sides[runs->runs.items[i].side];

		side->values[side->count++] = by_run[i];
	}
	return finding__judge(sides, floor_ns);
}

/*
 * A machine that is slower in one run is so for every function. So a change that this noise hides
 * still counts if it shows against the rest of each run, and the rest did not move as much.
 */
static bool stands_out(const struct function_runs *runs, const double *by_run,
		       const struct finding *finding, double floor_ns)
{
	double rests[runs->runs.count], evened[runs->runs.count];
	struct finding rest, even;

	for (size_t i = 0; i < runs->runs.count; i++) {
		const struct sampled_run *run = &runs->runs.items[i];

		rests[i] = (double)run->running_ns * run->scale - by_run[i];
		if (rests[i] <= by_run[i] * LEAST_REST)
			return false;
	}
	rest = judge_runs(runs, rests, 0);
	for (size_t i = 0; i < runs->runs.count; i++)
		evened[i] = by_run[i] * rest.sides[SIDE_BASE].median_ns / rests[i];
	even = judge_runs(runs, evened, floor_ns);
	return finding__direction(&even) * finding->delta_ns > 0 &&
	       fabs(rest.percent) < fabs(finding->percent) / 2;
}

/* A run that never sampled the function has 0. */
static struct finding judge_figure(const struct judge *judge,
				   const struct compared_function *function,
				   enum function_figure figure)
{
	const struct function_runs *runs = judge->runs;
	double error_ns = judge->deviations * sampling_error_ns(runs, function, figure);
	double floor_ns = fmax(judge->least_ns[figure], error_ns), by_run[runs->runs.count];
	bool is_cpu = figure != FUNCTION_BLOCKED;
	struct finding finding;

	memset(by_run, 0, sizeof(by_run));
	for (const struct function_run *run = function->runs; run; run = run->next)
		by_run[run->run] +=
			(double)run->ns[figure] * (is_cpu ? runs->runs.items[run->run].scale : 1);
	finding = judge_runs(runs, by_run, floor_ns);
	if (finding.verdict != VERDICT_NO_CHANGE || !finding.is_large)
		return finding;
	if (is_cpu && finding.pairs_agree && stands_out(runs, by_run, &finding, floor_ns))
		finding.verdict = finding.delta_ns > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	else
		finding.is_too_noisy = fabs(finding.percent) >= SUSPECT_MOVE_PERCENT;
	return finding;
}

/*
 * Every caller gains the same time as the culprit, but that is a smaller share of theirs. So may
 * whoever waits for it.
 */
static double weigh(const struct finding *finding, enum function_figure figure)
{
	static const double discounts[FUNCTION_FIGURES] = { [FUNCTION_OWN] = 1,
							    [FUNCTION_TOTAL] = CALLER_DISCOUNT,
							    [FUNCTION_BLOCKED] = BLOCK_DISCOUNT };
	double larger_ns =
		fmax(finding->sides[SIDE_BASE].median_ns, finding->sides[SIDE_NEW].median_ns);

	if (!finding__direction(finding))
		return 0;
	return finding->delta_ns * finding->delta_ns / larger_ns * discounts[figure];
}

/* Where noise may hide a change comes first, and then the larger. */
static int compare_unchanged(const struct finding *a, const struct finding *b)
{
	double a_ns = a->is_too_noisy ? fabs(a->delta_ns) : a->sides[SIDE_NEW].median_ns;
	double b_ns = b->is_too_noisy ? fabs(b->delta_ns) : b->sides[SIDE_NEW].median_ns;

	if (a->is_too_noisy != b->is_too_noisy)
		return a->is_too_noisy ? -1 : 1;
	return (a_ns < b_ns) - (a_ns > b_ns);
}

static struct function_change judge_function(const struct judge *judge,
					     const struct compared_function *function)
{
	struct function_change change = { .frame = function->frame };
	/* An interpreter calls everything, so it changes whenever anything does. */
	bool is_mere_caller = frame__standing(&change.frame) < STANDING_NATIVE;

	for (int figure = 0; figure < FUNCTION_FIGURES; figure++) {
		double weight;

		change.findings[figure] = judge_figure(judge, function, figure);
		weight = weigh(&change.findings[figure], figure);
		if (weight > change.weight && !(is_mere_caller && figure == FUNCTION_TOTAL)) {
			change.weight = weight;
			change.main = figure;
		}
	}
	for (int figure = 0; figure < FUNCTION_FIGURES && change.weight <= 0; figure++)
		if (!(is_mere_caller && figure == FUNCTION_TOTAL) &&
		    compare_unchanged(&change.findings[figure], function_change__main(&change)) < 0)
			change.main = figure;
	if (change.main == FUNCTION_BLOCKED)
		change.frame.line = function->blocked_line;
	return change;
}

static int by_weight(const void *first, const void *second)
{
	const struct function_change *a = first, *b = second;
	int order = compare_unchanged(function_change__main(a), function_change__main(b));

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return order ? order : strcmp(a->frame.function->text, b->frame.function->text);
}

int function_changes__find(struct function_changes *changes, const struct function_runs *runs)
{
	struct judge judge = prepare(runs);
	double tests = 1;

	vector__for_each (&runs->functions, function)
		tests += is_large(&judge, *function) ? 2 : 0;
	/* A normal error exceeds z deviations with a chance below exp(-z * z / 2). */
	judge.deviations = sqrt(2 * log(tests / FALSE_ALARM_CHANCE));
	vector__for_each (&runs->functions, function)
		if (is_large(&judge, *function) &&
		    vector__append(changes, judge_function(&judge, *function)))
			return -ENOMEM;
	vector__sort(changes, by_weight);
	return 0;
}

const struct function_change *function_changes__suspect(const struct function_changes *changes)
{
	const struct function_change *first = changes->items, *suspect = NULL;
	double largest_share = LEAST_SHARE_OF_BLOCK;

	if (!changes->count || first->weight <= 0 || first->main != FUNCTION_BLOCKED)
		return NULL;
	vector__for_each (changes, change) {
		const struct finding *own = &change->findings[FUNCTION_OWN];
		double share = own->delta_ns / function_change__main(first)->delta_ns;

		if (own->is_too_noisy && share > largest_share) {
			largest_share = share;
			suspect = change;
		}
	}
	return suspect;
}
