#include "analysis/comparison.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"

/* The report that is being added. */
struct run {
	struct comparison *comparison;
	enum side side;
	const struct report *report;
};

/* NULL if out of memory. */
static struct subject *find_subject(struct comparison *comparison, const struct subject *like)
{
	uint64_t host = like->host ? like->host->id + 1ULL : 0;
	uint64_t host_and_name = host * MAX_NAMES + like->name->id;
	uint64_t key = host_and_name << 1 | (like->is_span ? 1 : 0);
	struct subject *subject = idmap__get(&comparison->by_name, key);

	if (subject)
		return subject;
	subject = arena__copy(&comparison->storage, like, sizeof(*like));
	if (!subject || idmap__put(&comparison->by_name, key, subject) ||
	    vector__append(&comparison->subjects, subject))
		return NULL;
	return subject;
}

static int add_measurement(const struct run *run, const struct subject *like,
			   struct measurement measurement)
{
	struct subject *subject = find_subject(run->comparison, like);
	struct measurement *last;

	if (!subject)
		return log__out_of_memory();
	last = subject->runs[run->side];
	measurement.run = run->comparison->runs[run->side];
	measurement.has_sched = run->report->has_sched;
	/* Names beyond MAX_NAMES share one name, so a run can have a subject twice. */
	if (last && last->run == measurement.run) {
		last->count += measurement.count;
		last->ns += measurement.ns;
		last->elapsed_ns += measurement.elapsed_ns;
		split__add(&last->time, &measurement.time);
		return 0;
	}
	measurement.next = last;
	last = arena__copy(&run->comparison->storage, &measurement, sizeof(measurement));
	if (!last)
		return log__out_of_memory();
	subject->runs[run->side] = last;
	return 0;
}

static const struct name *intern(const struct run *run, const char *text)
{
	return names__intern(run->comparison->names, text);
}

static int add_phase(const struct run *run, const struct phase_total *total, const char *host,
		     bool is_whole)
{
	const struct phase_row *sum = &total->sum;
	struct subject subject = { .name = intern(run, sum->name->text),
				   .host = host ? intern(run, host) : NULL,
				   .is_whole = is_whole };
	struct measurement measurement = { .count = total->count,
					   .ns = total->added_up_ns,
					   .elapsed_ns = sum->duration_ns,
					   .time = sum->time };
	const struct path_summary *path =
		host ? NULL : path_overview__find(&run->report->paths, is_whole ? NULL : sum->name);

	if (path && path->item_count) {
		measurement.path_item_count = path->item_count;
		measurement.path_items = arena__copy(&run->comparison->storage, path->items,
						     path->item_count * sizeof(*path->items));
		if (!measurement.path_items)
			return log__out_of_memory();
	}
	if (!host && run->report->host_count > 1)
		measurement.slowest_host = intern(run, report__host(run->report, sum->host));
	return add_measurement(run, &subject, measurement);
}

static int add_phases(const struct run *run, const struct phase_total *whole,
		      const struct phase_totals *phases, const char *host)
{
	int error = add_phase(run, whole, host, true);

	for (size_t i = 0; i < phases->count && !error; i++)
		error = add_phase(run, phases->items[i], host, false);
	return error;
}

static int add_span(const struct run *run, const struct tally *tally)
{
	struct subject subject = { .name = intern(run, tally->name->text), .is_span = true };
	struct measurement measurement = { .count = tally->count,
					   .ns = tally->durations.total,
					   .elapsed_ns = tally->durations.total,
					   .time = tally->time };

	return add_measurement(run, &subject, measurement);
}

static void add_losses(struct comparison *comparison, const struct report *report)
{
	comparison->lost_in_gaps += report__total_lost_in_gaps(report);
	for (int kind = 0; kind < LOSS_KINDS; kind++)
		comparison->lost_events += report__lost(report, kind);
	for (int kind = 0; kind < OMISSION_KINDS; kind++)
		comparison->omitted[kind] += report->omitted[kind];
	if (!report->is_complete || report->damaged_chunks || report->has_uncounted_loss)
		comparison->incomplete_runs++;
}

int comparison__add(struct comparison *comparison, enum side side, const struct report *report)
{
	const struct run run = { comparison, side, report };
	int error;

	if (!comparison->names)
		comparison->names = names__create();
	if (!comparison->names)
		return log__out_of_memory();
	comparison->runs[side]++;
	add_losses(comparison, report);
	error = add_phases(&run, &report->whole, &report->phase_totals, NULL);
	for (const struct host_report *host = report->hosts;
	     host < report->hosts + report->host_count; host++) {
		struct phase_total whole = host_report__whole(host);

		settings__note(comparison->settings, side, &host->header);
		if (!error && report->host_count > 1)
			error = add_phases(&run, &whole, &host->phases, host->header.host);
	}
	for (size_t i = 0; i < report__count(report, TALLY_SPANS) && !error; i++)
		error = add_span(&run, report__tally(report, TALLY_SPANS, i));
	if (!error &&
	    function_runs__add(&comparison->function_runs, comparison->names, side, report))
		return log__out_of_memory();
	return error;
}

int comparison__finish(struct comparison *comparison)
{
	function_runs__finish(&comparison->function_runs);
	if (function_changes__find(&comparison->functions, &comparison->function_runs))
		return log__out_of_memory();
	return 0;
}

void comparison__free(struct comparison *comparison)
{
	idmap__clear(&comparison->by_name, NULL);
	vector__free(&comparison->subjects);
	arena__free(&comparison->storage);
	vector__free(&comparison->functions);
	function_runs__free(&comparison->function_runs);
	names__destroy(comparison->names);
}
