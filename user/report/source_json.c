#include "report/source_json.h"

typedef void row_writer(struct json *json, const struct report *report,
			const struct source_row *head);

static void write_if_known(struct json *json, const char *key, bool is_known, uint64_t value)
{
	if (is_known)
		json__integer(json, key, value);
	else
		json__text(json, key, NULL);
}

static void write_thread(struct json *json, const struct report *report,
			 const struct row_thread *thread)
{
	write_if_known(json, "pid", thread->tid, thread->pid);
	write_if_known(json, "tid", thread->tid, thread->tid);
	json__text(json, "name",
		   thread->tid ? row_thread__names(thread, report->roster).name : NULL);
	json__text(json, "label",
		   thread->tid ? row_thread__names(thread, report->roster).label.text : NULL);
}

static void write_durations(struct json *json, const char *prefix,
			    const struct histogram *durations)
{
	const struct {
		const char *suffix;
		uint64_t ns;
	} figures[] = { { "ns", durations->total },
			{ "p50_ns", histogram__percentile(durations, 50) },
			{ "p99_ns", histogram__percentile(durations, 99) },
			{ "max_ns", durations->max } };
	char key[32];

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++) {
		snprintf(key, sizeof(key), "%s_%s", prefix, figures[i].suffix);
		write_if_known(json, key, durations->count, figures[i].ns);
	}
}

static void write_disk(struct json *json, const struct report *report,
		       const struct source_row *head)
{
	const struct disk_row *row = (const struct disk_row *)head;
	const struct disk_owner *owner = disk_row__main_owner(row);

	json__text(json, "name", head->name);
	json__integer(json, "requests", row->requests);
	json__integer(json, "reads", row->reads);
	json__integer(json, "read_bytes", row->read_bytes);
	json__integer(json, "writes", row->writes);
	json__integer(json, "written_bytes", row->written_bytes);
	json__integer(json, "failed", row->failed);
	json__integer(json, "unfinished", row->unfinished);
	write_durations(json, "queue", &row->queue);
	write_durations(json, "service", &row->service);
	if (!owner) {
		json__text(json, "main_owner", NULL);
		return;
	}
	json__object(json, "main_owner");
	write_thread(json, report, &owner->thread);
	json__integer(json, "requests", owner->requests);
	json__end_object(json);
}

static void write_stalls(struct json *json, const struct report *report,
			 const struct source_row *head)
{
	const struct reclaim_row *row = (const struct reclaim_row *)head;

	json__text(json, "kind", head->name);
	write_thread(json, report, &row->thread);
	json__integer(json, "count", row->count);
	json__integer(json, "unfinished", row->unfinished);
	json__integer(json, "total_ns", row->total_ns);
	json__integer(json, "max_ns", row->max_ns);
	write_if_known(json, "pages", row->has_pages, row->pages);
}

static void write_peer(struct json *json, const struct report *report,
		       const struct source_row *head)
{
	const struct peer_row *row = (const struct peer_row *)head;

	(void)report;
	json__text(json, "peer", head->name);
	json__integer(json, "opened", row->opened);
	json__integer(json, "accepted", row->accepted);
	json__integer(json, "found", row->found);
	json__integer(json, "failed", row->failed);
	json__integer(json, "closed", row->closed);
	json__integer(json, "retransmits", row->retransmits);
}

void source_json__write(struct json *json, const struct report *report, size_t limit)
{
	const struct {
		const char *key;
		const struct source_rows *table;
		row_writer *write;
	} lists[] = { { "disks", &report->sources.disks, write_disk },
		      { "reclaim", &report->sources.reclaim, write_stalls },
		      { "connections", &report->sources.peers, write_peer } };

	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		json__array(json, lists[list].key);
		for (size_t i = 0; i < MIN(lists[list].table->rows.count, limit); i++) {
			const struct source_row *row = lists[list].table->rows.items[i];

			json__object(json, NULL);
			json__text(json, "host", report__host(report, row->host));
			lists[list].write(json, report, row);
			json__end_object(json);
		}
		json__end_array(json);
	}
}
