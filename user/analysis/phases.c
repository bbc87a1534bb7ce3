#include "analysis/phases.h"

#include <errno.h>

#include "analysis/thread_time.h"
#include "analysis/totals.h"
#include "base/clock.h"
#include "base/util.h"

/* A reading taken for a phase's begin or end counts as taken then, if it came this soon after. */
#define BOUNDARY_REACH_NS (50 * NS_PER_MS)
/* Ended phases wait for their last reading, and would pile up in a trace with no metrics. */
#define MAX_WAITING_PHASES 4096

/*
 * A phase, or a stretch: the time for which a name has any phase open. A name's total is of its
 * stretches, so that ranks on one host do not each add the whole host's time and use. A phase that
 * no other of its name overlaps is both.
 */
struct open_phase {
	TAILQ_ENTRY(open_phase) link, open_link;
	struct phase_total *total;
	bool is_listed, is_stretch;
	uint64_t members, last_member_end_ns; /* of a stretch */
	struct phase_row row;
	uint64_t number, end_ns, counted_at_start, trusted_at_start;
	bool is_in_tree;
	size_t seat;
	struct usage_sum usage;
};

void phases__start(struct host_analysis *analysis)
{
	TAILQ_INIT(&analysis->begun_phases);
	TAILQ_INIT(&analysis->ended_phases);
	TAILQ_INIT(&analysis->open_phases);
	analysis->profiled_phases = host_phases__empty(analysis->index);
	analysis->host->whole.name =
		analysis->chosen_phase ? analysis->chosen_phase
				       : names__intern(analysis->report->names, WHOLE_RECORDING);
	analysis->host->whole.host = analysis->index;
	analysis->host->whole.start_ns = analysis->now;
}

/* NULL if out of memory. */
static struct phase_total *need_total(struct host_analysis *analysis, const struct name *name)
{
	struct phase_total *total = idmap__get(&analysis->phase_totals, name->id);

	if (total)
		return total;
	total = calloc(1, sizeof(*total));
	if (!total || vector__append(&analysis->host->phases, total)) {
		free(total);
		host_analysis__check(analysis, -ENOMEM);
		return NULL;
	}
	total->sum = (struct phase_row){ .name = name,
					 .host = analysis->index,
					 .start_ns = analysis->now };
	host_analysis__check(analysis, idmap__put(&analysis->phase_totals, name->id, total));
	return total;
}

/*
 * A name's first phase is also its stretch. When a second overlaps it, the stretch becomes a
 * copy of the first, since they may now end at different times.
 */
static int split_off_stretch(struct host_analysis *analysis, struct open_phase *first)
{
	struct open_phase *stretch = malloc(sizeof(*stretch));

	if (!stretch)
		return -ENOMEM;
	if (first->is_in_tree) {
		/* Leaving brings its usage up to date. Both join at the next reading. */
		usage_tree__leave(&analysis->spanning_phases, first->seat);
		first->is_in_tree = false;
		TAILQ_INSERT_HEAD(&analysis->begun_phases, first, link);
	}
	*stretch = *first;
	stretch->is_listed = false;
	first->is_stretch = false;
	TAILQ_INSERT_AFTER(&analysis->begun_phases, first, stretch, link);
	TAILQ_INSERT_AFTER(&analysis->open_phases, first, stretch, open_link);
	first->total->stretch = stretch;
	return 0;
}

struct open_phase *phases__begin(struct host_analysis *analysis, const struct name *name)
{
	struct phase_total *total;
	struct open_phase *phase;

	if (analysis->chosen_phase && name != analysis->chosen_phase)
		return NULL;
	total = need_total(analysis, name);
	phase = total ? malloc(sizeof(*phase)) : NULL;
	if (!phase || (total->stretch && total->stretch->is_listed &&
		       split_off_stretch(analysis, total->stretch))) {
		free(phase);
		host_analysis__check(analysis, -ENOMEM);
		return NULL;
	}
	*phase = (struct open_phase){ .total = total,
				      .is_listed = true,
				      .is_stretch = !total->stretch,
				      .number = row_file__reserve(&analysis->report->phases),
				      .end_ns = UINT64_MAX,
				      .counted_at_start = analysis->clocks.counted,
				      .trusted_at_start = analysis->clocks.trusted,
				      .row = { .name = name,
					       .host = analysis->index,
					       .index = total->count++,
					       .start_ns = analysis->now,
					       .time = thread_time__of_all(analysis) } };
	TAILQ_INSERT_TAIL(&analysis->begun_phases, phase, link);
	TAILQ_INSERT_HEAD(&analysis->open_phases, phase, open_link);
	if (phase->is_stretch)
		total->stretch = phase;
	total->stretch->members++;
	if (analysis->chosen_phase)
		analysis->open_chosen_phases++;
	host_analysis__check(analysis, profile__begin_phase(&analysis->report->profile,
							    &analysis->profiled_phases, name,
							    phase->row.index, analysis->now,
							    phase->is_stretch));
	return phase;
}

/* An open phase's row has the totals as of its begin. One that has ended keeps what was known. */
void phases__move_share(struct host_analysis *analysis, uint64_t since, int from, int to)
{
	for (struct open_phase *phase = TAILQ_FIRST(&analysis->open_phases);
	     phase && phase->trusted_at_start > since; phase = TAILQ_NEXT(phase, open_link)) {
		if (from != SHARE_NONE)
			phase->row.time.share_ns[from] -= phase->trusted_at_start - since;
		if (to != SHARE_NONE)
			phase->row.time.share_ns[to] += phase->trusted_at_start - since;
	}
}

static void store(struct host_analysis *analysis, struct open_phase *phase)
{
	struct listed_phase listed = { phase->row, phase->usage.traffic };

	listed.row.usage = usage_sum__result(&phase->usage);
	if (phase->is_stretch)
		totals__add_stretch(phase->total, &listed.row);
	if (phase->is_listed)
		host_analysis__check(
			analysis, row_file__put(&analysis->report->phases, phase->number, &listed));
	free(phase);
}

static void store_ended(struct host_analysis *analysis, uint64_t ended_by)
{
	struct open_phase *phase, *next;

	for (phase = TAILQ_FIRST(&analysis->ended_phases); phase; phase = next) {
		next = TAILQ_NEXT(phase, link);
		if (phase->end_ns > ended_by)
			continue;
		TAILQ_REMOVE(&analysis->ended_phases, phase, link);
		if (phase->is_listed)
			analysis->ended_phase_count--;
		store(analysis, phase);
	}
}

static struct moment present(const struct host_analysis *analysis)
{
	return (struct moment){ analysis->now, thread_time__of_all(analysis) };
}

void phases__note_gap(struct host_analysis *analysis)
{
	analysis->gap_begins[analysis->gap_count++ % REMEMBERED_GAPS] = present(analysis);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/*
 * The threads' time is known only for now and for the begins of recent gaps, which is where
 * cuts are. For any other end, that of the nearest such moment is scaled to fit.
 */
static struct split time_until(const struct host_analysis *analysis, const struct phase_row *row,
			       uint64_t end_ns)
{
	struct moment nearest = present(analysis);
	struct split time;

	for (size_t i = 0; i < MIN(analysis->gap_count, REMEMBERED_GAPS); i++) {
		const struct moment *gap = &analysis->gap_begins[i];

		if (gap->ns > row->start_ns &&
		    distance(gap->ns, end_ns) < distance(nearest.ns, end_ns))
			nearest = *gap;
	}
	time = split__since(nearest.time, &row->time);
	for (int part = 0; part < PARTS && nearest.ns != end_ns; part++)
		time.ns[part] = (uint64_t)((unsigned __int128)time.ns[part] *
					   (end_ns - row->start_ns) / (nearest.ns - row->start_ns));
	return time;
}

static void end(struct host_analysis *analysis, struct open_phase *phase, uint64_t end_ns)
{
	TAILQ_REMOVE(&analysis->open_phases, phase, open_link);
	phase->end_ns = end_ns;
	phase->row.duration_ns = analysis->clocks.counted - phase->counted_at_start -
				 (analysis->now - phase->end_ns);
	phase->row.time = time_until(analysis, &phase->row, phase->end_ns);
	if (phase->is_listed)
		phase->total->added_up_ns += phase->row.duration_ns;
	if (phase->is_in_tree)
		usage_tree__leave(&analysis->spanning_phases, phase->seat);
	else
		TAILQ_REMOVE(&analysis->begun_phases, phase, link);
	/* Readings from after its cut cannot be taken out again, so its figures are unknown. */
	if (phase->end_ns < analysis->now && phase->end_ns < analysis->measured_until) {
		phase->usage = (struct usage_sum){ 0 };
		store(analysis, phase);
		return;
	}
	TAILQ_INSERT_TAIL(&analysis->ended_phases, phase, link);
	if (phase->is_listed)
		analysis->ended_phase_count++;
}

void phases__end(struct host_analysis *analysis, struct open_phase *phase, bool is_unfinished,
		 uint64_t cut_ns)
{
	struct profile *profile = &analysis->report->profile;
	uint64_t end_ns = analysis->now;
	struct open_phase *stretch;

	if (!phase)
		return;
	if (cut_ns && cut_ns < analysis->now)
		end_ns = MAX(cut_ns, phase->row.start_ns);
	stretch = phase->total->stretch;
	stretch->last_member_end_ns = MAX(stretch->last_member_end_ns, end_ns);
	stretch->row.is_unfinished |= is_unfinished;
	phase->row.is_unfinished = is_unfinished;
	profile__end_phase(profile, analysis->index, phase->row.name, phase->row.index, end_ns);
	if (phase != stretch)
		end(analysis, phase, end_ns);
	stretch->members--;
	if (!stretch->members) {
		stretch->total->stretch = NULL;
		profile__end_stretch(profile, &analysis->profiled_phases, stretch->row.name,
				     stretch->last_member_end_ns);
		end(analysis, stretch, stretch->last_member_end_ns);
	}
	if (analysis->chosen_phase)
		analysis->open_chosen_phases--;
	if (analysis->ended_phase_count > MAX_WAITING_PHASES)
		store_ended(analysis, analysis->now);
}

/* How much of the reading's interval lies before `ts`. */
static double share_before(const struct metrics *metrics, uint64_t ts)
{
	if (ts <= metrics->begin_ns)
		return 0;
	if (ts >= metrics->end_ns ||
	    (metrics->at_boundary && metrics->end_ns - ts < BOUNDARY_REACH_NS))
		return 1;
	return (double)(ts - metrics->begin_ns) / (double)(metrics->end_ns - metrics->begin_ns);
}

/* Returns the sum of the stretches' shares. */
static double share_out(struct phase_list *phases, const struct metrics *metrics)
{
	double total = 0;

	for (struct open_phase *phase = TAILQ_FIRST(phases); phase;
	     phase = TAILQ_NEXT(phase, link)) {
		double share = share_before(metrics, phase->end_ns) -
			       share_before(metrics, phase->row.start_ns);

		/* One that is over before its first reading has no share, but gets its levels. */
		if (phase->row.start_ns < metrics->end_ns &&
		    (share > 0 || phase->end_ns <= metrics->end_ns))
			usage_sum__add_reading(&phase->usage, metrics, share);
		if (phase->is_stretch)
			total += share;
	}
	return total;
}

static void move_to_tree(struct host_analysis *analysis, uint64_t begun_by)
{
	struct open_phase *phase;

	while ((phase = TAILQ_FIRST(&analysis->begun_phases)) && phase->row.start_ns <= begun_by) {
		if (usage_tree__join(&analysis->spanning_phases, &phase->usage, &phase->seat)) {
			host_analysis__check(analysis, -ENOMEM);
			return;
		}
		phase->is_in_tree = true;
		TAILQ_REMOVE(&analysis->begun_phases, phase, link);
	}
}

void phases__metrics(struct host_analysis *analysis, const struct metrics *metrics)
{
	double shares;

	if (metrics->group == METRICS_CPU && metrics->device[0])
		return;
	analysis->measured_until = MAX(analysis->measured_until, metrics->end_ns);
	store_ended(analysis, metrics->begin_ns);
	move_to_tree(analysis, metrics->begin_ns);
	usage_tree__add(&analysis->spanning_phases, metrics);
	shares = (double)analysis->spanning_phases.members;
	shares += share_out(&analysis->begun_phases, metrics);
	shares += share_out(&analysis->ended_phases, metrics);
	if (!analysis->chosen_phase)
		usage_sum__add_reading(&analysis->whole_usage, metrics, 1);
	else if (shares > 0)
		usage_sum__add_reading(&analysis->whole_usage, metrics, MIN(shares, 1));
}

void phases__finish(struct host_analysis *analysis)
{
	struct report *report = analysis->report;
	struct host_report *host = analysis->host;

	store_ended(analysis, analysis->now);
	host->whole.duration_ns = analysis->clocks.counted;
	host->whole.time = thread_time__of_all(analysis);
	host->whole.usage = usage_sum__result(&analysis->whole_usage);
	host->traffic = analysis->whole_usage.traffic;
	if (!analysis->phase_totals.count && !analysis->chosen_phase)
		host_analysis__check(analysis, row_file__put(&report->phases, report->phases.count,
							     &(struct listed_phase){
								     host->whole, host->traffic }));
	idmap__clear(&analysis->phase_totals, NULL);
	host_phases__free(&analysis->profiled_phases);
	usage_tree__free(&analysis->spanning_phases);
}
