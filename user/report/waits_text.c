#include "report/waits_text.h"

#include "base/text.h"
#include "base/units.h"
#include "report/table.h"

#define MAX_NAME_WIDTH 200
/* A table's cell keeps its start, and of a path the end says more. */
#define CELL_NAME_BYTES 41

const char *waits_text__introduction(const struct resource *resource, enum wait_kind wait)
{
	static const char *const phrases[RESOURCE_KINDS] = {
		[RESOURCE_FILE] = "the file ",
		[RESOURCE_SOCKET] = "the socket ",
		[RESOURCE_MUTEX] = "the mutex ",
		[RESOURCE_CONDITION] = "the condition ",
		[RESOURCE_FUTEX] = "the futex ",
		[RESOURCE_GIL] = "the ",
		[RESOURCE_FILE_LOCK] = "a lock on ",
		[RESOURCE_JOIN] = "the end of the thread ",
		[RESOURCE_CHILD] = "a ",
		[RESOURCE_TIMER] = "the end of a ",
		[RESOURCE_PAGE_FAULT] = "a page of ",
		[RESOURCE_DISK] = "storage, in ",
		[RESOURCE_RECLAIM] = "the reclaim of ",
		[RESOURCE_WRITEBACK] = "the writeback of ",
		[RESOURCE_QUOTA] = "the CPU quota of ",
		[RESOURCE_CPU] = "a CPU, behind ",
	};
	bool is_buffer = resource->kind == RESOURCE_PIPE || resource->kind == RESOURCE_SOCKET;

	if (strcmp(resource->name, "anon_inode:[signalfd]") == 0)
		return "a signal on ";
	if (resource->kind == RESOURCE_NETWORK)
		return strcmp(resource->name, SEVERAL_PEERS) ? "the network, from " : "several ";
	if (is_buffer && wait == WAIT_INPUT)
		return "input from ";
	if (resource->kind == RESOURCE_PIPE && wait == WAIT_OUTPUT)
		return text__starts_with(resource->name, "pipe:") ? "room in the full "
								  : "room in the full pipe ";
	if (text__starts_with(resource->name, "socket:["))
		return "";
	return phrases[resource->kind] ? phrases[resource->kind] : "";
}

void waits_text__resource(FILE *out, const struct resource *resource, enum wait_kind wait)
{
	fputs(waits_text__introduction(resource, wait), out);
	text__print(out, resource->name, MAX_NAME_WIDTH);
}

static struct label holder_label(const struct report *report, const struct stuck_thread *thread)
{
	return thread->holder_name[0] ? report__label(report, thread->holder_entry)
				      : (struct label){ "(not in trace)" };
}

static const char *relation_to_holder(const struct stuck_thread *thread)
{
	if (thread->resource->kind == RESOURCE_CHILD || thread->resource->kind == RESOURCE_JOIN)
		return ",";
	return thread->resource->kind == RESOURCE_PIPE ? ", whose other end is held by"
						       : ", held by";
}

static void print_stuck_thread(FILE *out, const struct report *report,
			       const struct stuck_thread *thread)
{
	text__print(out, report__label(report, thread->entry).text, 0);
	fprintf(out, " %u waits %s ", thread->tid,
		thread->resource->kind == RESOURCE_UNKNOWN ? "in" : "for");
	waits_text__resource(out, thread->resource, thread->wait);
	if (!thread->holder_tid)
		return;
	fprintf(out, "%s ", relation_to_holder(thread));
	text__print(out, holder_label(report, thread).text, 0);
	fprintf(out, " %u", thread->holder_tid);
}

void waits_text__deadlocks(FILE *out, const struct report *report)
{
	static const char *const endings[] = {
		[DEADLOCK_LASTS] = ":",
		[DEADLOCK_KILLED] = ", until it was killed:",
		[DEADLOCK_OUT_OF_SIGHT] = ", when its recording ended:",
	};

	vector__for_each (&report->deadlocks, deadlock) {
		fprintf(out, "Deadlock of %zu thread%s", deadlock->ring.count,
			deadlock->ring.count == 1 ? "" : "s");
		if (report->host_count > 1) {
			fputs(" on ", out);
			text__print(out, report__host(report, deadlock->ring.items->host), 0);
		}
		fprintf(out, "%s\n", endings[deadlock->ending]);
		vector__for_each (&deadlock->ring, thread) {
			fputs("  ", out);
			print_stuck_thread(out, report, thread);
			fputc('\n', out);
		}
	}
}

static void add_resource(struct table *table, const struct resource *resource)
{
	size_t length = strlen(resource->name);
	const char *end = resource->name + length - MIN(length, CELL_NAME_BYTES);
	const char *folder = strchr(end, '/');

	table__text(table, resource_kind_names[resource->kind]);
	if (end > resource->name && folder)
		table__cell(table, "...%s", folder);
	else
		table__text(table, resource->name);
}

static void add_credit(struct table *table, const struct report *report,
		       const struct credits *credits)
{
	const struct credit *most = credits->of;
	const char *more = credits->of[1].wait_ns ? ", ..." : "";
	struct label label = credit__names(most, report->roster).label;

	if (most->tid)
		table__cell(table, "%s %u%s", label.text, most->tid, more);
	else
		table__cell(table, "%s%s", most->wait_ns ? label.text : "-", more);
}

static const char *host_of(const struct report *report, uint16_t host)
{
	return report->host_count > 1 ? report__host(report, host) : NULL;
}

static void add_wait(struct table *table, const struct report *report, const struct wait_row *row)
{
	add_resource(table, row->resource);
	table__text(table, row->is_rest ? NULL : host_of(report, row->host));
	table__count(table, wait_row__count(row));
	table__time(table, row->durations.total);
	if (row->parked_ns)
		table__time(table, row->parked_ns);
	else
		table__text(table, NULL);
	if (row->is_rest)
		table__text(table, "?");
	else
		table__time(table, histogram__percentile(&row->durations, 99));
	table__time(table, row->durations.max);
	add_credit(table, report, &row->threads);
	add_credit(table, report, &row->ended_by);
}

static int print_waits(const struct report *report, size_t rows)
{
	CLEANUP(ranking__free) struct ranking top = ranking__empty(rows);
	struct table table = table__start(
		"Waits, besides idle ones",
		"<kind|<for|?<host|count|total|?parked|p99|max|<*waited most|<*ended most by");
	const struct wait_table *waits = &report->waits;
	size_t count = 0;
	int error = 0;

	for (size_t i = 0; i < waits->rows.count && !error; i++) {
		const struct wait_row *row = waits->rows.items[i];

		if (row->is_idle || row->resource->key == report->unrecorded->key)
			continue;
		error = ranking__add(&top, wait_row__slow_ns(row), i);
		count++;
	}
	ranking__finish(&top);
	for (size_t i = 0; i < ranking__count(&top); i++)
		add_wait(&table, report, waits->rows.items[ranking__index(&top, i)]);
	table__finish(&table, count);
	return error;
}

static void add_stuck(struct table *table, const struct report *report,
		      const struct stuck_thread *thread)
{
	table__cell(table, "%s %u", report__label(report, thread->entry).text, thread->tid);
	table__text(table, host_of(report, thread->host));
	table__cell(table, "%s%s", units__time(thread->duration_ns).text,
		    thread->began_unseen ? "+" : "");
	table__text(table, wait_names[thread->wait]);
	add_resource(table, thread->resource);
	if (thread->holder_tid)
		table__cell(table, "%s %u", holder_label(report, thread).text, thread->holder_tid);
	else
		table__text(table, NULL);
}

/* A pool's parked threads have waited longest of all, and would fill the table. */
static uint64_t weigh_stuck(const struct stuck_thread *thread)
{
	return resource__is_ambiguous(thread->resource) ? 0 : thread->duration_ns;
}

static int print_stuck(const struct report *report, size_t rows)
{
	CLEANUP(ranking__free) struct ranking top = ranking__empty(rows);
	struct table table = table__start("Still stuck at the end, besides idle threads",
					  "<*thread|?<host|since|<part|<kind|<for|?<*held by");
	size_t count = 0;
	int error = 0;

	for (; count < report->stuck.count && !report->stuck.items[count].is_idle && !error;
	     count++)
		error = ranking__add(&top, weigh_stuck(&report->stuck.items[count]), count);
	ranking__finish(&top);
	for (size_t i = 0; i < ranking__count(&top); i++)
		add_stuck(&table, report, &report->stuck.items[ranking__index(&top, i)]);
	table__finish(&table, count);
	return error;
}

int waits_text__tables(const struct report *report, size_t rows)
{
	int error = print_waits(report, rows);

	return error ? error : print_stuck(report, rows);
}
