#include "report/waits_json.h"

/* 0 is null. */
static void write_id(struct json *json, const char *key, uint32_t id)
{
	if (id)
		json__integer(json, key, id);
	else
		json__text(json, key, NULL);
}

void waits_json__credits(struct json *json, const struct report *report, const char *key,
			 const struct credits *credits)
{
	json__array(json, key);
	for (int i = 0; i < MAX_CREDITS && credits->of[i].wait_ns; i++) {
		json__object(json, NULL);
		json__integer(json, "tid", credits->of[i].tid);
		json__text(json, "name", credit__names(&credits->of[i], report->roster).name);
		json__text(json, "label",
			   credit__names(&credits->of[i], report->roster).label.text);
		json__integer(json, "wait_ns", credits->of[i].wait_ns);
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_wait(struct json *json, const struct report *report, const struct wait_row *row)
{
	json__text(json, "kind", resource_kind_names[row->resource->kind]);
	json__text(json, "name", row->resource->name);
	json__text(json, "host", row->is_rest ? NULL : report__host(report, row->host));
	write_id(json, "pid", row->resource->pid);
	json__integer(json, "count", wait_row__count(row));
	json__integer(json, "total_ns", row->durations.total);
	if (row->is_rest)
		json__text(json, "p99_ns", NULL);
	else
		json__integer(json, "p99_ns", histogram__percentile(&row->durations, 99));
	json__integer(json, "max_ns", row->durations.max);
	json__bool(json, "idle", row->is_idle);
	json__integer(json, "parked_ns", row->parked_ns);
	waits_json__credits(json, report, "threads", &row->threads);
	waits_json__credits(json, report, "ended_by", &row->ended_by);
}

void waits_json__waits(struct json *json, const struct report *report, size_t limit)
{
	json__array(json, "waits");
	for (size_t i = 0; i < MIN(report->waits.rows.count, limit); i++) {
		json__object(json, NULL);
		write_wait(json, report, report->waits.rows.items[i]);
		json__end_object(json);
	}
	json__end_array(json);
}

void waits_json__stuck_thread(struct json *json, const struct report *report,
			      const struct stuck_thread *thread)
{
	json__text(json, "host", report__host(report, thread->host));
	json__integer(json, "pid", thread->pid);
	json__integer(json, "tid", thread->tid);
	json__text(json, "name", thread->name);
	json__text(json, "kind", resource_kind_names[thread->resource->kind]);
	json__text(json, "resource", thread->resource->name);
	json__text(json, "part", wait_names[thread->wait]);
	json__bool(json, "idle", thread->is_idle);
	json__integer(json, "since_ns", thread->since_ns);
	json__bool(json, "began_earlier", thread->began_unseen);
	write_id(json, "holder_tid", thread->holder_tid);
	json__text(json, "holder", thread->holder_name[0] ? thread->holder_name : NULL);
}

void waits_json__stuck(struct json *json, const struct report *report, size_t limit)
{
	json__array(json, "stuck");
	for (size_t i = 0; i < MIN(report->stuck.count, limit); i++) {
		const struct stuck_thread *thread = &report->stuck.items[i];

		json__object(json, NULL);
		waits_json__stuck_thread(json, report, thread);
		json__text(json, "label", report__label(report, thread->entry).text);
		json__text(json, "holder_label",
			   thread->holder_name[0] ? report__label(report, thread->holder_entry).text
						  : NULL);
		json__end_object(json);
	}
	json__end_array(json);
}

void waits_json__deadlocks(struct json *json, const struct report *report)
{
	json__array(json, "deadlocks");
	vector__for_each (&report->deadlocks, deadlock) {
		json__array(json, NULL);
		vector__for_each (&deadlock->ring, thread)
			json__integer(json, NULL, thread->tid);
		json__end_array(json);
	}
	json__end_array(json);
}
