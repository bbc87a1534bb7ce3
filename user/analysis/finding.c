#include "analysis/finding.h"

#include <math.h>

#include "base/util.h"

/* The median deviation times this estimates a standard deviation, whatever one outlier does. */
#define DEVIATION_SCALE 1.4826
/* With fewer runs than this, the spread is their whole range. */
#define RUNS_FOR_DEVIATION 4
#define SPREADS_TO_BE_REAL 3
#define MIN_AGREEING_PAIRS 0.8
/* The step in the search for the smallest change that would show. */
#define SEARCH_FACTOR 1.01

static int compare_reals(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double figures__median(struct figures figures)
{
	if (!figures.count)
		return 0;
	qsort(figures.values, figures.count, sizeof(double), compare_reals);
	return (figures.values[(figures.count - 1) / 2] + figures.values[figures.count / 2]) / 2;
}

static struct distribution distribution_of(struct figures figures)
{
	struct distribution result = { .median_ns = figures__median(figures), .spread_ns = NAN };
	double deviations[figures.count + 1];

	if (!figures.count)
		return result;
	result.min_ns = figures.values[0];
	result.max_ns = figures.values[figures.count - 1];
	for (size_t i = 0; i < figures.count; i++)
		deviations[i] = fabs(figures.values[i] - result.median_ns);
	if (figures.count >= RUNS_FOR_DEVIATION)
		result.spread_ns = DEVIATION_SCALE *
				   figures__median((struct figures){ deviations, figures.count });
	else if (figures.count > 1)
		result.spread_ns = result.max_ns - result.min_ns;
	return result;
}

/* Whether enough pairs of runs would agree, were the medians `size_ns` apart in their direction. */
static bool would_agree(const struct figures sides[SIDES], double delta_ns, double size_ns)
{
	const struct figures *base = &sides[SIDE_BASE], *later = &sides[SIDE_NEW];
	double direction = delta_ns < 0 ? -1 : 1;
	size_t agreeing = 0;

	for (size_t i = 0; i < base->count; i++)
		for (size_t j = 0; j < later->count; j++) {
			double noise = later->values[j] - base->values[i] - delta_ns;

			if (noise * direction + size_ns > 0)
				agreeing++;
		}
	return (double)agreeing / (double)(base->count * later->count) >= MIN_AGREEING_PAIRS;
}

static void weigh_noise(struct finding *finding, const struct figures sides[SIDES], double least_ns)
{
	const struct distribution *base = &finding->sides[SIDE_BASE];
	const struct distribution *later = &finding->sides[SIDE_NEW];
	double noise_ns = SPREADS_TO_BE_REAL * hypot(base->spread_ns, later->spread_ns);
	double size_ns = fabs(finding->delta_ns), detectable_ns = MAX(noise_ns, least_ns);

	finding->pairs_agree = would_agree(sides, finding->delta_ns, size_ns);
	if (size_ns > noise_ns && finding->is_large && finding->pairs_agree)
		finding->verdict = finding->delta_ns > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	/* Runs that fall into clusters have a small spread, and still disagree. */
	while (!would_agree(sides, finding->delta_ns, detectable_ns))
		detectable_ns = detectable_ns * SEARCH_FACTOR + 1;
	if (base->median_ns > 0)
		finding->detectable_percent = 100 * detectable_ns / base->median_ns;
}

struct finding finding__judge(const struct figures sides[SIDES], double floor_ns)
{
	struct finding finding = { .percent = NAN, .detectable_percent = NAN };
	double base_ns, least_ns;

	for (int side = 0; side < SIDES; side++)
		finding.sides[side] = distribution_of(sides[side]);
	base_ns = finding.sides[SIDE_BASE].median_ns;
	finding.delta_ns = finding.sides[SIDE_NEW].median_ns - base_ns;
	least_ns = MAX(floor_ns, base_ns * MIN_REAL_PERCENT / 100);
	finding.is_large = fabs(finding.delta_ns) >= MAX(least_ns, 1);
	if (sides[SIDE_NEW].count && base_ns > 0)
		finding.percent = 100 * finding.delta_ns / base_ns;
	if (!sides[SIDE_BASE].count)
		finding.verdict = VERDICT_ADDED;
	else if (!sides[SIDE_NEW].count)
		finding.verdict = VERDICT_REMOVED;
	else if (sides[SIDE_BASE].count == 1 || sides[SIDE_NEW].count == 1)
		finding.verdict = VERDICT_NOISE_UNKNOWN;
	else
		weigh_noise(&finding, sides, least_ns);
	return finding;
}

int finding__direction(const struct finding *finding)
{
	bool has_moved = finding->verdict == VERDICT_SLOWER || finding->verdict == VERDICT_FASTER ||
			 (finding->verdict == VERDICT_NOISE_UNKNOWN && finding->is_large);

	if (!has_moved)
		return 0;
	return finding->delta_ns > 0 ? 1 : -1;
}
