#include "report/text.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/span_args.h"
#include "base/clock.h"
#include "base/units.h"
#include "base/util.h"
#include "report/answer.h"
#include "report/caveats.h"
#include "report/functions_text.h"
#include "report/source_text.h"
#include "report/table.h"
#include "report/transfer_tables.h"
#include "report/waits_text.h"

#define SPLIT_HEADINGS "running|runnable|input|output|lock|child|sleep|other"
#define PERCENTILE_HEADINGS "total|p50|p99|max"
#define USAGE_HEADINGS "duration|CPU|memory|disk read|written|util|net in|net out|faults|major"
/* Anything less would be printed as 0%. */
#define MIN_SHOWN_PERCENT 0.5
#define SLOWEST_SHOWN 3
/* Phases are listed in order, not by size, and are often many, so their tables get more rows. */
#define PHASE_ROWS_FACTOR 4

static double percent(uint64_t amount, uint64_t whole)
{
	return whole ? 100.0 * (double)amount / (double)whole : 0;
}

/* NULL, which hides the column, when there is only one. */
static const char *host_of(const struct report *report, uint16_t host)
{
	return report->host_count > 1 ? report__host(report, host) : NULL;
}

static void add_split(struct table *table, const struct split *time)
{
	table__time(table, split__total(time));
	for (int part = 0; part < PARTS; part++) {
		double share = percent(time->ns[part], split__total(time));

		if (share >= MIN_SHOWN_PERCENT)
			table__cell(table, "%.0f%%", share);
		else
			table__text(table, "-");
	}
}

static void add_percentiles(struct table *table, const struct histogram *durations)
{
	table__time(table, durations->total);
	table__time(table, histogram__percentile(durations, 50));
	table__time(table, histogram__percentile(durations, 99));
	table__time(table, durations->max);
}

static void add_offset(struct table *table, const struct report *report, uint64_t ts)
{
	table__cell(table, "%.6f s", (double)(ts - MIN(ts, report->start_ns)) / NS_PER_S);
}

static void add_usage(struct table *table, const struct phase_row *phase)
{
	const struct node_usage *usage = &phase->usage;

	table__cell(table, "%s%s", units__time(phase->duration_ns).text,
		    phase->is_unfinished ? "+" : "");
	table__cell(table, usage->is_measured ? "%.0f%%" : "-", usage->cpu_percent);
	table__size(table, usage->memory_used_bytes);
	table__size(table, usage->disk_read_bytes);
	table__size(table, usage->disk_write_bytes);
	table__cell(table, usage->is_measured ? "%.0f%%" : "-", usage->disk_util_percent);
	table__size(table, usage->rx_bytes);
	table__size(table, usage->tx_bytes);
	table__count(table, usage->minor_faults);
	table__count(table, usage->major_faults);
}

static void print_hosts(const struct report *report, size_t rows)
{
	struct table hosts = table__start("Hosts", "<host|" USAGE_HEADINGS);
	struct table splits = table__start("Where the hosts' time went",
					   "<host|threads|thread time|" SPLIT_HEADINGS);

	for (size_t i = 0; i < MIN(report->host_count, rows); i++) {
		table__text(&hosts, report->hosts[i].header.host);
		add_usage(&hosts, &report->hosts[i].whole);
		table__text(&splits, report->hosts[i].header.host);
		table__count(&splits, report->hosts[i].thread_count);
		add_split(&splits, &report->hosts[i].whole.time);
	}
	table__finish(&hosts, report->host_count);
	table__finish(&splits, report->host_count);
}

static void print_phases_over_hosts(const struct report *report, size_t rows)
{
	struct table table = table__start("Phases over all hosts, each as long as on its slowest",
					  "<phase|<slowest host|fastest|" USAGE_HEADINGS);
	size_t count = report->phase_totals.count;

	for (size_t i = 0; i < MAX(MIN(count, rows), 1); i++) {
		const struct phase_total *total =
			count ? report->phase_totals.items[i] : &report->whole;

		table__text(&table, total->sum.name->text);
		table__text(&table, report__host(report, total->sum.host));
		table__time(&table, total->fastest_ns);
		add_usage(&table, &total->sum);
	}
	table__finish(&table, count);
}

static int print_phases(const struct report *report, size_t rows)
{
	struct table table =
		table__start("Phases, with the whole node's use", "<phase|?<host|" USAGE_HEADINGS);
	struct listed_phase listed;
	const struct phase_row *phase = &listed.row;
	int error = 0;

	for (uint64_t i = 0; i < MIN(report->phases.count, rows) && !error; i++) {
		error = row_file__get(&report->phases, i, &listed);
		if (error || !phase->name)
			continue;
		if (phase->index)
			table__cell(&table, "%s #%" PRIu64, phase->name->text, phase->index + 1);
		else
			table__text(&table, phase->name->text);
		table__text(&table, host_of(report, phase->host));
		add_usage(&table, phase);
	}
	table__finish(&table, report->phases.count);
	return error;
}

static void print_phase_splits(const struct report *report, size_t rows)
{
	struct table table = table__start("Where the phases' time went",
					  "<name|count|thread time|" SPLIT_HEADINGS);
	size_t count = report->phase_totals.count;

	for (size_t i = 0; i < MIN(count, rows) && report->has_sched; i++) {
		const struct phase_total *total = report->phase_totals.items[i];

		table__text(&table, total->sum.name->text);
		table__count(&table, total->count);
		add_split(&table, &total->sum.time);
	}
	table__finish(&table, count);
}

static void print_splits(const struct report *report, enum tally_kind kind, const char *title,
			 size_t rows)
{
	struct table table = table__start(title, "<name|count|thread time|" SPLIT_HEADINGS);

	for (size_t i = 0; i < MIN(report__count(report, kind), rows) && report->has_sched; i++) {
		table__text(&table, report__tally(report, kind, i)->name->text);
		table__count(&table, report__tally(report, kind, i)->count);
		add_split(&table, &report__tally(report, kind, i)->time);
	}
	table__finish(&table, report__count(report, kind));
}

static int print_processes(const struct report *report, size_t rows)
{
	CLEANUP(ranking__free) struct ranking top = ranking__empty(rows);
	struct table table =
		table__start("Processes, busiest first",
			     "<*process|?<host|pid|thread time|" SPLIT_HEADINGS "|?<command line");
	int error = row_file__rank(&report->processes, report__process_activity, &top);

	for (size_t i = 0; i < ranking__count(&top) && report->has_sched && !error; i++) {
		struct process_row row;

		error = row_file__get(&report->processes, ranking__index(&top, i), &row);
		if (error)
			break;
		table__text(&table, row.label.text);
		table__text(&table, host_of(report, row.host));
		table__cell(&table, "%u", row.pid);
		add_split(&table, &row.time);
		table__command_line(&table,
				    strcmp(row.cmdline, row.label.text) ? row.cmdline : NULL);
	}
	table__finish(&table, report->process_count);
	return error;
}

static void print_threads(const struct report *report, const struct thread_rows *top)
{
	struct table table =
		table__start("Threads, busiest first",
			     "<*thread|?<host|tid|wall|" SPLIT_HEADINGS "|<*kept waiting most by");

	for (size_t i = 0; i < top->count && report->has_sched; i++) {
		const struct thread_row *row = &top->items[i];
		const struct credit *waker = row->woken_by.of;
		struct label waker_label = credit__names(waker, report->roster).label;

		table__text(&table, report__label(report, row->entry).text);
		table__text(&table, host_of(report, row->host));
		table__cell(&table, "%u", row->tid);
		add_split(&table, &row->time);
		if (waker->tid)
			table__cell(&table, "%s %u, %s", waker_label.text, waker->tid,
				    units__time(waker->wait_ns).text);
		else if (waker->wait_ns)
			table__cell(&table, "%s, %s", waker_label.text,
				    units__time(waker->wait_ns).text);
		else
			table__text(&table, "-");
	}
	table__finish(&table, report->thread_count);
}

static void print_spans(const struct report *report, size_t rows)
{
	struct table table = table__start("Spans", "<name|count|unfinished|" PERCENTILE_HEADINGS);

	for (size_t i = 0; i < MIN(report__count(report, TALLY_SPANS), rows); i++) {
		const struct tally *tally = report__tally(report, TALLY_SPANS, i);

		table__text(&table, tally->name->text);
		table__count(&table, tally->count);
		table__count(&table, tally->unfinished);
		add_percentiles(&table, &tally->durations);
	}
	table__finish(&table, report__count(report, TALLY_SPANS));
}

/* They are ranked by the time that they were neither idle nor parked. */
static int print_syscalls(const struct report *report, size_t rows)
{
	CLEANUP(ranking__free) struct ranking top = ranking__empty(rows);
	struct table table = table__start("Syscalls", "<name|count|errors|" PERCENTILE_HEADINGS
						      "|?idle or parked");
	int error = 0;

	for (size_t i = 0; i < report__count(report, TALLY_SYSCALLS) && !error; i++) {
		const struct tally *tally = report__tally(report, TALLY_SYSCALLS, i);

		error = ranking__add(&top, tally->durations.total - tally->aside_ns, i);
	}
	ranking__finish(&top);
	for (size_t i = 0; i < ranking__count(&top); i++) {
		const struct tally *tally =
			report__tally(report, TALLY_SYSCALLS, ranking__index(&top, i));

		table__text(&table, name__shown(tally->name, true));
		table__count(&table, tally->count);
		table__count(&table, tally->errors);
		add_percentiles(&table, &tally->durations);
		table__text(&table, tally->aside_ns ? units__time(tally->aside_ns).text : NULL);
	}
	table__finish(&table, report__count(report, TALLY_SYSCALLS));
	return error;
}

static void print_operations(const struct report *report, size_t rows)
{
	struct table table = table__start(
		"Operations", "<name|count|unfinished|input wait|p50|p99|max|output|p50|p99|max");

	for (size_t i = 0; i < MIN(report__count(report, TALLY_OPERATIONS), rows); i++) {
		const struct tally *tally = report__tally(report, TALLY_OPERATIONS, i);

		table__text(&table, tally->name->text);
		table__count(&table, tally->count);
		table__count(&table, tally->unfinished);
		add_percentiles(&table, tally->input);
		add_percentiles(&table, tally->output);
	}
	table__finish(&table, report__count(report, TALLY_OPERATIONS));
}

static void print_run_queue(const struct report *report)
{
	struct table table = table__start("Waits for a CPU", "count|" PERCENTILE_HEADINGS);

	if (report->run_queue.count) {
		table__count(&table, report->run_queue.count);
		add_percentiles(&table, &report->run_queue);
	}
	table__finish(&table, 0);
}

static const char *name_of_instance(const struct instance *slow)
{
	if (slow->name)
		return slow->name->text;
	return slow->is_throttled ? "(CPU quota)" : "(wait for a CPU)";
}

static void print_slowest(const struct report *report)
{
	struct table table = table__start(
		"Slowest of each kind",
		"<what|took|<*thread|?<host|from the start|ts in Perfetto|?<*arguments");

	for (int kind = 0; kind < SLOW_KINDS; kind++) {
		for (const struct instance *slow = report->slowest[kind];
		     slow < report->slowest[kind] + SLOWEST_SHOWN && slow->duration_ns; slow++) {
			struct args_text args = span_args__text(bytes__of(&slow->args));

			table__text(&table, name_of_instance(slow));
			table__cell(&table, "%s%s", units__time(slow->duration_ns).text,
				    slow->is_unfinished ? "+" : "");
			table__cell(&table, "%s %u", report__label(report, slow->entry).text,
				    slow->tid);
			table__text(&table, host_of(report, slow->host));
			add_offset(&table, report, slow->start_ns);
			table__cell(&table, "%" PRIu64, slow->start_ns);
			table__text(&table, *args.text ? args.text : NULL);
		}
	}
	table__finish(&table, 0);
}

int report_text__print(const struct report *report, size_t rows)
{
	AUTO_VECTOR struct thread_rows top_threads = { 0 };
	int error = report__busiest_threads(report, rows, &top_threads);

	if (error)
		return error;
	caveats__print_of_report(report);
	answer__print(report, top_threads.items, rows);
	error = functions_text__tables(&report->profile.functions, rows);
	if (!error)
		error = functions_text__by_phase(report, rows);
	if (!error)
		error = waits_text__tables(report, rows);
	if (report->host_count > 1) {
		print_hosts(report, rows * PHASE_ROWS_FACTOR);
		print_phases_over_hosts(report, rows * PHASE_ROWS_FACTOR);
	}
	if (!error)
		error = print_phases(report, rows * PHASE_ROWS_FACTOR);
	print_phase_splits(report, rows * PHASE_ROWS_FACTOR);
	print_splits(report, TALLY_COMMANDS, "Commands, busiest first", rows);
	if (!error && report->process_count > report__count(report, TALLY_COMMANDS))
		error = print_processes(report, rows);
	print_threads(report, &top_threads);
	print_spans(report, rows);
	print_splits(report, TALLY_SPANS, "Where the spans' time went", rows);
	print_operations(report, rows);
	if (!error)
		error = print_syscalls(report, rows);
	source_text__print(report, rows);
	transfer_tables__print(report, rows);
	print_run_queue(report);
	print_slowest(report);
	caveats__print_notes(report->omitted);
	return error ? error : roster__error(report->roster);
}
