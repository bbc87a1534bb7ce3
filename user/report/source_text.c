#include "report/source_text.h"

#include "report/table.h"

static void add_head(struct table *table, const struct report *report, const struct source_row *row)
{
	table__text(table, row->name ? row->name : "(unknown)");
	table__text(table, report->host_count > 1 ? report__host(report, row->host) : NULL);
}

static void add_thread(struct table *table, const struct report *report,
		       const struct row_thread *thread)
{
	if (thread && thread->tid)
		table__cell(table, "%s %u", row_thread__names(thread, report->roster).label.text,
			    thread->tid);
	else
		table__text(table, "-");
}

static void add_durations(struct table *table, const struct histogram *durations)
{
	if (durations->count) {
		table__time(table, durations->total);
		table__time(table, histogram__percentile(durations, 99));
	} else {
		table__text(table, "-");
		table__text(table, "-");
	}
}

static void print_disks(const struct report *report, size_t rows)
{
	const struct source_rows *disks = &report->sources.disks;
	struct table table = table__start(
		"Disk requests",
		"<disk|?<host|requests|failed|read|written|queued|p99|in service|p99|<*most from");

	for (size_t i = 0; i < MIN(disks->rows.count, rows); i++) {
		const struct disk_row *row = (const struct disk_row *)disks->rows.items[i];
		const struct disk_owner *owner = disk_row__main_owner(row);

		add_head(&table, report, &row->head);
		table__count(&table, row->requests);
		table__count(&table, row->failed);
		table__size(&table, row->read_bytes);
		table__size(&table, row->written_bytes);
		add_durations(&table, &row->queue);
		add_durations(&table, &row->service);
		add_thread(&table, report, owner ? &owner->thread : NULL);
	}
	table__finish(&table, disks->rows.count);
}

static void print_reclaim(const struct report *report, size_t rows)
{
	const struct source_rows *stalls = &report->sources.reclaim;
	struct table table = table__start("Stalls for memory",
					  "<kind|?<host|<*thread|count|total|max|pages freed");

	for (size_t i = 0; i < MIN(stalls->rows.count, rows); i++) {
		const struct reclaim_row *row = (const struct reclaim_row *)stalls->rows.items[i];

		add_head(&table, report, &row->head);
		add_thread(&table, report, &row->thread);
		table__count(&table, row->count);
		table__time(&table, row->total_ns);
		table__time(&table, row->max_ns);
		if (row->has_pages)
			table__count(&table, row->pages);
		else
			table__text(&table, "-");
	}
	table__finish(&table, stalls->rows.count);
}

static void print_peers(const struct report *report, size_t rows)
{
	const struct source_rows *peers = &report->sources.peers;
	struct table table = table__start(
		"TCP connections", "<peer|?<host|opened|accepted|found|failed|closed|retransmits");

	for (size_t i = 0; i < MIN(peers->rows.count, rows); i++) {
		const struct peer_row *row = (const struct peer_row *)peers->rows.items[i];

		add_head(&table, report, &row->head);
		table__count(&table, row->opened);
		table__count(&table, row->accepted);
		table__count(&table, row->found);
		table__count(&table, row->failed);
		table__count(&table, row->closed);
		table__count(&table, row->retransmits);
	}
	table__finish(&table, peers->rows.count);
}

void source_text__print(const struct report *report, size_t rows)
{
	print_disks(report, rows);
	print_reclaim(report, rows);
	print_peers(report, rows);
}
