/* A path's summary as JSON, for `weft why` and `weft report`. */
#pragma once

#include "analysis/path/summary.h"
#include "base/json_writer.h"
#include "model/header.h"

/* The keys `host`, `pid`, `tid`, `thread` and `label`. All but the first are null for no thread. */
void path_json__task(struct json *json, const struct path_task *task,
		     const struct trace_header *headers);

/* The keys `kind` and `resource`, which are null for NULL. */
void path_json__resource(struct json *json, const struct resource *resource);

/* The key `waker`, which is null for no thread. */
void path_json__waker(struct json *json, const struct path_task *waker,
		      const struct stack_frame *frame, const struct trace_header *headers);

/* The keys `thread`, `part`, `kind` and `resource`. */
void path_json__item(struct json *json, const struct path_item *item);

/* The lists `chain` and `causes` of an open object. */
void path_json__summary(struct json *json, const struct path_summary *summary,
			const struct trace_header *headers);

/* What `print` writes, as one string. */
int path_json__printed(struct json *json, const char *key,
		       void (*print)(FILE *out, const void *context), const void *context);
