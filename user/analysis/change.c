#include "analysis/change.h"

#include <math.h>

#include "base/clock.h"
#include "base/util.h"

/* A part stands out as a cause if this much of its growth is beyond growing in proportion. */
#define MIN_EXCESS 0.03
/* A likely cause accounts for at least this much of the change. */
#define MIN_CAUSE_SHARE 0.5
/* A wait's few microseconds on a CPU can double for no reason that matters. */
#define MIN_REAL_CPU_NS NS_PER_MS
/* "No change" is also doubtful if the noise could hide this much. */
#define SUSPECT_NOISE_PERCENT 25

/* The parts of the split, and these. */
enum {
	FIGURE_WALL = PARTS,
	FIGURE_ELAPSED,
	FIGURE_COUNT,
};

static size_t count_runs(const struct measurement *run)
{
	size_t count = 0;

	for (; run; run = run->next)
		count++;
	return count;
}

static const struct name *usually_slowest(const struct measurement *runs)
{
	const struct name *host = NULL;
	size_t most = 0;

	for (const struct measurement *run = runs; run; run = run->next) {
		size_t votes = 0;

		for (const struct measurement *other = runs; other; other = other->next)
			if (other->slowest_host == run->slowest_host)
				votes++;
		/* Of two that tie, the one of the earlier run. */
		if (votes >= most) {
			host = run->slowest_host;
			most = votes;
		}
	}
	return host;
}

static struct figures gather(const struct measurement *run, int figure, double *values)
{
	size_t count = 0;

	for (; run; run = run->next) {
		if (figure == FIGURE_WALL)
			values[count++] = (double)run->ns;
		else if (figure == FIGURE_ELAPSED)
			values[count++] = (double)run->elapsed_ns;
		else if (figure == FIGURE_COUNT)
			values[count++] = (double)run->count;
		else
			values[count++] = (double)run->time.ns[figure];
	}
	return (struct figures){ values, count };
}

static struct side_summary summarise(const struct measurement *runs)
{
	struct side_summary side = { .runs = count_runs(runs),
				     .slowest_host = usually_slowest(runs) };
	double values[side.runs + 1];

	for (int part = 0; part < PARTS; part++)
		side.part_ns[part] = figures__median(gather(runs, part, values));
	side.count = figures__median(gather(runs, FIGURE_COUNT, values));
	side.elapsed_ns = figures__median(gather(runs, FIGURE_ELAPSED, values));
	return side;
}

static struct finding judge(const struct change *change, int figure, double floor_ns)
{
	double base_values[change->sides[SIDE_BASE].runs + 1];
	double new_values[change->sides[SIDE_NEW].runs + 1];
	const struct figures sides[SIDES] = {
		[SIDE_BASE] = gather(change->subject->runs[SIDE_BASE], figure, base_values),
		[SIDE_NEW] = gather(change->subject->runs[SIDE_NEW], figure, new_values),
	};

	return finding__judge(sides, floor_ns);
}

static void judge_wall(struct change *change)
{
	struct finding *wall = &change->wall;

	*wall = judge(change, FIGURE_WALL, 0);
	wall->is_too_noisy = wall->verdict == VERDICT_NO_CHANGE &&
			     (fabs(wall->percent) >= SUSPECT_MOVE_PERCENT ||
			      wall->detectable_percent >= SUSPECT_NOISE_PERCENT);
}

/* The CPU time of a goroutine, or of a thread that was not traced, is unknown: all is "other". */
static bool has_cpu_time(const struct subject *subject)
{
	for (int side = 0; side < SIDES; side++)
		for (const struct measurement *run = subject->runs[side]; run; run = run->next)
			if (!run->has_sched || split__total(&run->time) == run->time.ns[PART_OTHER])
				return false;
	return true;
}

static void judge_cpu(struct change *change)
{
	double wall_step_ns = change->wall.sides[SIDE_BASE].median_ns * MIN_REAL_PERCENT / 100;
	struct finding *cpu = &change->cpu;

	if (!has_cpu_time(change->subject)) {
		*cpu = (struct finding){ .verdict = VERDICT_UNMEASURED,
					 .sides = { { .spread_ns = NAN }, { .spread_ns = NAN } },
					 .percent = NAN,
					 .detectable_percent = NAN };
		return;
	}
	*cpu = judge(change, PART_RUNNING, MIN((double)MIN_REAL_CPU_NS, wall_step_ns));
	/* The CPU time of what mostly waits is always noisy, and too small to speak of. */
	cpu->is_too_noisy = cpu->verdict == VERDICT_NO_CHANGE &&
			    fabs(cpu->percent) >= SUSPECT_MOVE_PERCENT &&
			    fabs(cpu->delta_ns) >= wall_step_ns;
}

/*
 * Threads that only look on, such as a waiting parent, gain as much time as the culprit does. So
 * of the parts that could explain half the change, work comes first, then the part that grew most
 * beyond its share, and else the one nearest to being a cause.
 */
static void find_causes(struct change *change)
{
	const struct side_summary *base = &change->sides[SIDE_BASE],
				  *later = &change->sides[SIDE_NEW];
	static const int nearest_first[PARTS] = { PART_RUNNING, PART_RUNNABLE, PART_SLEEP,
						  PART_OUTPUT,	PART_INPUT,    PART_LOCK,
						  PART_CHILD,	PART_OTHER };
	double delta = later->elapsed_ns - base->elapsed_ns,
	       scale = later->elapsed_ns / base->elapsed_ns;
	double best_excess = MIN_EXCESS, best_share = 0;
	int first = PARTS, outgrown = PARTS, largest = PARTS;

	/* Overlapping phases can add up to more while taking less time, which no part explains. */
	if (delta * change->wall.delta_ns <= 0)
		return;
	for (int i = 0; i < PARTS; i++) {
		int part = nearest_first[i];
		double share = (later->part_ns[part] - base->part_ns[part]) / delta;
		double excess = (later->part_ns[part] - base->part_ns[part] * scale) / delta;

		if (share > best_share) {
			best_share = share;
			largest = part;
		}
		if (share < MIN_CAUSE_SHARE)
			continue;
		if (first == PARTS)
			first = part;
		if (excess / share > best_excess && part != PART_CHILD) {
			best_excess = excess / share;
			outgrown = part;
		}
	}
	if (first == PART_RUNNING || outgrown == PARTS)
		change->cause = first == PARTS ? largest : first;
	else
		change->cause = outgrown;
	change->second_cause = outgrown == change->cause ? PARTS : outgrown;
}

struct change change__of(const struct subject *subject)
{
	struct change change = { .subject = subject, .cause = PARTS, .second_cause = PARTS };

	for (int side = 0; side < SIDES; side++)
		change.sides[side] = summarise(subject->runs[side]);
	judge_wall(&change);
	judge_cpu(&change);
	if (change.wall.verdict != VERDICT_NO_CHANGE && fabs(change.wall.percent) > 0)
		find_causes(&change);
	return change;
}

bool change__exceeds(const struct change *change, double percent)
{
	enum verdict verdict = change->wall.verdict;

	return (verdict == VERDICT_SLOWER || verdict == VERDICT_NOISE_UNKNOWN) &&
	       change->wall.percent > percent;
}
