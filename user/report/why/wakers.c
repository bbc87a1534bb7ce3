#include "report/why/wakers.h"

#include "report/functions_json.h"
#include "report/functions_text.h"
#include "report/why/sentences.h"
#include "report/why/summary_json.h"

static struct path_task waker_of(struct graph *graph, const struct waker_row *row)
{
	return path_task__of_waker(graph, &row->site, graph__thread(graph, row->waiter).host);
}

void why_wakers__print(const struct explanation *explanation, size_t rows)
{
	const struct path_survey *survey = explanation->survey;
	const struct waker_rows *list = &explanation->tables.wakers;
	struct table table = table__start("Where the wakers of long waits were",
					  "<*waiter|<for|count|waited|<*waker|<function|<where");

	for (size_t i = 0; i < MIN(list->count, rows); i++) {
		const struct waker_row *row = list->items[i];
		struct path_task waiter = path_task__of(survey->graph, row->waiter);
		struct path_task waker = waker_of(survey->graph, row);
		union resource_space space;
		const struct resource *resource =
			graph__resource(survey->graph, row->resource, &space);

		table__text(&table, path_sentences__task(&waiter, survey->headers).text);
		table__text(&table, resource ? resource_kind_names[resource->kind] : NULL);
		table__count(&table, row->count);
		table__time(&table, row->wait_ns);
		table__text(&table, path_sentences__task(&waker, survey->headers).text);
		functions_text__add_frame(&table, &row->site.frame);
	}
	table__finish(&table, list->count);
}

static void write_row(struct json *json, const struct path_survey *survey,
		      const struct waker_row *row)
{
	struct path_task task = path_task__of(survey->graph, row->waiter);
	union resource_space space;
	struct sampled_stack stack;

	json__object(json, NULL);
	path_json__task(json, &task, survey->headers);
	path_json__resource(json, graph__resource(survey->graph, row->resource, &space));
	json__integer(json, "count", row->count);
	json__integer(json, "wait_ns", row->wait_ns);
	task = waker_of(survey->graph, row);
	path_json__waker(json, &task, &row->site.frame, survey->headers);
	sampled_stack__read(&stack, survey->graph, row->site.stack);
	json__array(json, "stack");
	for (uint32_t i = 0; i < stack.depth; i++)
		json__text(json, NULL, frame__describe(&stack.frames[i]).text);
	json__end_array(json);
	json__end_object(json);
}

void why_wakers__write(struct json *json, const struct explanation *explanation, size_t limit)
{
	const struct waker_rows *list = &explanation->tables.wakers;

	json__array(json, "wakers");
	for (size_t i = 0; i < MIN(list->count, limit); i++)
		write_row(json, explanation->survey, list->items[i]);
	json__end_array(json);
}
