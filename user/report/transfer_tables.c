#include "report/transfer_tables.h"

#include "base/text.h"
#include "base/units.h"
#include "report/table.h"

#define OTHERS_NAME "(others)"
#define NAME_WIDTH 44
#define ELLIPSIS "\u2026"

/* What the rows from `shown` on come to, with those that the analysis has folded. */
struct others {
	struct transfer_sums sums;
	uint64_t rows;
};

static struct others add_up_others(const struct transfer_table *table, size_t shown)
{
	struct others others = { table->folded, table->folded_rows };

	for (size_t i = shown; i < table->rows.count; i++, others.rows++)
		transfer_sums__add(&others.sums, &table->rows.items[i]->sums);
	return others;
}

/* Paths differ at their ends, so a long one loses its start. */
static void add_name(struct table *table, const char *name)
{
	const char *kept = name + strlen(name) - MIN(strlen(name), (size_t)4 * NAME_WIDTH);

	if (text__print(NULL, name, 0) <= NAME_WIDTH) {
		table__text(table, name);
		return;
	}
	while ((*kept & 0xc0) == 0x80 || text__print(NULL, kept, 0) >= NAME_WIDTH)
		kept++;
	table__cell(table, ELLIPSIS "%s", kept);
}

static void add_sums(struct table *table, const struct transfer_sums *sums, bool may_be_partial)
{
	table__count(table, sums->reads);
	table__size(table, sums->read_bytes);
	table__count(table, sums->writes);
	table__size(table, sums->written_bytes);
	table__cell(table, "%s%s", units__time(sums->total_ns).text, may_be_partial ? "+" : "");
}

static void print_table(const struct report *report, const struct transfer_table *transfers,
			const char *title, size_t rows)
{
	struct table table = table__start(title, "<name|?<host|reads|read|writes|written|time");
	struct others others = add_up_others(transfers, rows);

	for (size_t i = 0; i < MIN(transfers->rows.count, rows); i++) {
		const struct transfer_row *row = transfers->rows.items[i];

		add_name(&table, row->name);
		table__text(&table,
			    report->host_count > 1 ? report__host(report, row->host) : NULL);
		add_sums(&table, &row->sums, row->may_be_partial);
	}
	if (others.rows) {
		table__cell(&table, "(%s%s more)", transfers->folded_rows ? "up to " : "",
			    units__count(others.rows).text);
		table__text(&table, NULL);
		add_sums(&table, &others.sums, false);
	}
	table__finish(&table, 0);
}

void transfer_tables__print(const struct report *report, size_t rows)
{
	print_table(report, &report->transfers.files, "Files, by time in reads, writes and syncs",
		    rows);
	print_table(report, &report->transfers.peers, "Peers, by time in reads and writes", rows);
}

static void begin_row(struct json *json, const char *name, const char *host,
		      const struct transfer_sums *sums)
{
	json__object(json, NULL);
	json__text(json, "name", name);
	json__text(json, "host", host);
	json__integer(json, "reads", sums->reads);
	json__integer(json, "read_bytes", sums->read_bytes);
	json__integer(json, "writes", sums->writes);
	json__integer(json, "written_bytes", sums->written_bytes);
	json__integer(json, "total_ns", sums->total_ns);
}

static void write_others(struct json *json, struct others *others)
{
	begin_row(json, OTHERS_NAME, NULL, &others->sums);
	json__integer(json, "folded_rows", others->rows);
	json__end_object(json);
	others->rows = 0;
}

/* The others stand where their time puts them, so that the list stays sorted. */
static void write_table(struct json *json, const struct report *report, const char *key,
			const struct transfer_table *transfers, size_t limit)
{
	struct others others = add_up_others(transfers, limit);

	json__array(json, key);
	for (size_t i = 0; i < MIN(transfers->rows.count, limit); i++) {
		const struct transfer_row *row = transfers->rows.items[i];

		if (others.rows && others.sums.total_ns > row->sums.total_ns)
			write_others(json, &others);
		begin_row(json, row->name, report__host(report, row->host), &row->sums);
		if (row->may_be_partial)
			json__bool(json, "may_be_partial", true);
		json__end_object(json);
	}
	if (others.rows)
		write_others(json, &others);
	json__end_array(json);
}

void transfer_tables__write(struct json *json, const struct report *report, size_t limit)
{
	if (!report__count(report, TALLY_SYSCALLS))
		return;
	write_table(json, report, "files", &report->transfers.files, limit);
	write_table(json, report, "peers", &report->transfers.peers, limit);
}
