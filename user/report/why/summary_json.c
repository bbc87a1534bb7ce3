#include "report/why/summary_json.h"

#include "base/log.h"
#include "report/functions_json.h"

void path_json__task(struct json *json, const struct path_task *task,
		     const struct trace_header *headers)
{
	json__text(json, "host", headers[task->host].host);
	if (task->tid) {
		json__integer(json, "pid", task->pid);
		json__integer(json, "tid", task->tid);
	} else {
		json__text(json, "pid", NULL);
		json__text(json, "tid", NULL);
	}
	json__text(json, "thread", task->tid || *task->name ? task->name : NULL);
	json__text(json, "label", task->tid ? task->label.text : NULL);
}

void path_json__resource(struct json *json, const struct resource *resource)
{
	json__text(json, "kind", resource ? resource_kind_names[resource->kind] : NULL);
	json__text(json, "resource", resource ? resource->name : NULL);
}

void path_json__waker(struct json *json, const struct path_task *waker,
		      const struct stack_frame *frame, const struct trace_header *headers)
{
	if (!waker->tid) {
		json__text(json, "waker", NULL);
		return;
	}
	json__object(json, "waker");
	path_json__task(json, waker, headers);
	functions_json__frame(json, "function", frame);
	json__end_object(json);
}

void path_json__item(struct json *json, const struct path_item *item)
{
	json__text(json, "thread", item->thread);
	json__text(json, "part", part_names[item->part]);
	json__text(json, "kind",
		   item->kind == RESOURCE_KINDS ? NULL : resource_kind_names[item->kind]);
	json__text(json, "resource", *item->resource ? item->resource : NULL);
}

static void write_finding(struct json *json, const struct path_finding *finding,
			  const struct trace_header *headers)
{
	json__object(json, NULL);
	path_json__task(json, &finding->task, headers);
	if (finding->thread_count)
		json__integer(json, "thread_count", finding->thread_count);
	else
		json__text(json, "thread_count", NULL);
	json__text(json, "part", part_names[finding->part]);
	path_json__resource(json, finding->resource);
	json__text(json, "lock", finding->lock ? finding->lock->name : NULL);
	functions_json__frame(json, "function", &finding->frame);
	json__integer(json, "path_ns", finding->ns);
	json__end_object(json);
}

void path_json__summary(struct json *json, const struct path_summary *summary,
			const struct trace_header *headers)
{
	json__array(json, "chain");
	for (const struct path_link *link = summary->chain;
	     link < summary->chain + summary->link_count; link++) {
		json__object(json, NULL);
		path_json__task(json, &link->task, headers);
		path_json__resource(json, link->resource);
		path_json__waker(json, &link->waker, &link->waker_frame, headers);
		json__end_object(json);
	}
	json__end_array(json);
	json__array(json, "causes");
	for (size_t i = 0; i < summary->finding_count; i++)
		write_finding(json, &summary->findings[i], headers);
	json__end_array(json);
}

int path_json__printed(struct json *json, const char *key,
		       void (*print)(FILE *out, const void *context), const void *context)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return log__out_of_memory();
	print(out, context);
	if (fclose(out))
		return log__out_of_memory();
	json__text(json, key, text);
	return 0;
}
