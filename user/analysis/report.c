#include "analysis/report.h"

#include <string.h>

#include "base/log.h"
#include "base/util.h"

uint64_t report__lost(const struct report *report, enum loss_kind kind)
{
	uint64_t total = report->lost_in_gaps[kind];

	for (int omission = 0; omission < OMISSION_KINDS; omission++)
		if (omissions[omission].loss == kind)
			total += report->omitted[omission];
	return total;
}

uint64_t report__total_lost_in_gaps(const struct report *report)
{
	uint64_t total = 0;

	for (int kind = 0; kind < LOSS_KINDS; kind++)
		total += report->lost_in_gaps[kind];
	return total;
}

uint64_t report__thread_activity(const void *row)
{
	return split__activity(&((const struct thread_row *)row)->time);
}

int report__busiest_threads(const struct report *report, size_t limit, struct thread_rows *rows)
{
	CLEANUP(ranking__free) struct ranking top = ranking__empty(limit);
	int error = row_file__rank(&report->threads, report__thread_activity, &top);

	for (size_t i = 0; i < ranking__count(&top) && !error; i++) {
		struct thread_row *row = vector__add(rows);

		if (!row)
			return log__out_of_memory();
		error = row_file__get(&report->threads, ranking__index(&top, i), row);
	}
	return error;
}

uint64_t report__process_activity(const void *row)
{
	return split__activity(&((const struct process_row *)row)->time);
}

struct dump_sentence report__trigger(const struct report *report)
{
	return dump_reason__sentence(
		&report->dump, report__label(report, report->dump.thread).text,
		report->host_count > 1 ? report__host(report, report->dump.host) : NULL,
		report->start_ns);
}

uint64_t report__cpu_count(const struct report *report)
{
	uint64_t count = 0;

	for (size_t i = 0; i < report->host_count; i++)
		count += report->hosts[i].header.cpu_count;
	return count;
}

struct report *report__create(const struct trace_header *headers, struct names *names,
			      const char *only_phase)
{
	struct report *report = calloc(1, sizeof(*report));
	union resource_space space;

	if (!report)
		return NULL;
	report->host_count = MAX(headers->host_count, 1);
	report->hosts = calloc(report->host_count, sizeof(*report->hosts));
	report->unrecorded =
		resource__copy(resource__make(&space, (struct resource){ 0 }, "(not recorded)"));
	if (!report->hosts || !report->unrecorded) {
		free(report->hosts);
		free(report->unrecorded);
		free(report);
		return NULL;
	}
	for (size_t i = 0; i < report->host_count; i++)
		report->hosts[i].header = headers[i];
	report->names = names;
	report->only_phase = only_phase;
	report->threads = row_file__empty(sizeof(struct thread_row));
	report->processes = row_file__empty(sizeof(struct process_row));
	report->phases = row_file__empty(sizeof(struct listed_phase));
	report->profile = profile__empty();
	report->start_ns = trace_header__start(headers);
	report->series.start_ns = report->start_ns;
	return report;
}

static void free_totals(struct phase_totals *totals)
{
	vector__for_each (totals, total)
		free(*total);
	vector__free(totals);
}

static void free_tally(struct tally *tally)
{
	histogram__free(&tally->durations);
	if (tally->input)
		histogram__free(tally->input);
	if (tally->output)
		histogram__free(tally->output);
	free(tally->input);
	free(tally->output);
	free(tally);
}

void report__destroy(struct report *report)
{
	if (!report)
		return;
	for (int kind = 0; kind < TALLY_KINDS; kind++) {
		for (size_t i = 0; i < report__count(report, kind); i++)
			free_tally(report__tally(report, kind, i));
		vector__free(&report->tallies[kind]);
	}
	for (size_t i = 0; i < report->host_count; i++)
		free_totals(&report->hosts[i].phases);
	free(report->hosts);
	free_totals(&report->phase_totals);
	row_file__free(&report->threads);
	row_file__free(&report->processes);
	row_file__free(&report->phases);
	transfers__free(&report->transfers);
	histogram__free(&report->run_queue);
	for (int place = 0; place < MAX_SLOWEST; place++)
		buffer__free(&report->slowest[SLOW_SPANS][place].args);
	roster__destroy(report->roster);
	wait_table__free(&report->waits);
	free(report->unrecorded);
	stuck_threads__free(&report->stuck);
	deadlocks__free(&report->deadlocks);
	source_tables__free(&report->sources);
	series__free(&report->series);
	profile__free(&report->profile);
	path_overview__free(&report->paths);
	names__destroy(report->names);
	free(report);
}
