#include "import/import.h"

#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "import/chrome.h"
#include "import/json_text.h"
#include "import/spark.h"
#include "perfetto/file_reader.h"
#include "perfetto/foreign.h"

#define LOOK_AHEAD (64 * KIB)

struct json_import {
	struct app_trace *trace;
	int64_t unit_ns;
	struct spark spark;
};

int import__recognise(struct stream *stream)
{
	int error = stream__fill(stream, LOOK_AHEAD);

	if (error)
		return error;
	if (file_reader__recognises(bytes__of(&stream->window)))
		return FILE_WEFT;
	if (json_text__recognises(stream))
		return FILE_JSON;
	return foreign__recognises(bytes__of(&stream->window)) ? FILE_PERFETTO : FILE_UNKNOWN;
}

static int take_record(void *context, const struct json_record *record)
{
	struct json_import *import = context;
	struct app_trace *trace = import->trace;

	if (record->had_events) {
		trace->format = "Chrome JSON";
		chrome__envelope(trace, record);
	} else if (json_record__get(record, "ph") ||
		   (record->is_event && !json_record__get(record, "Event"))) {
		trace->format = "Chrome JSON";
		chrome__event(trace, record, import->unit_ns);
	} else if (json_record__get(record, "Event")) {
		trace->format = "a Spark event log";
		trace->clock = APP_CLOCK_REALTIME;
		spark__event(&import->spark, trace, record);
	} else {
		app_trace__skip(trace, "objects that are not events");
	}
	return trace->error;
}

static int read_json(struct stream *stream, int64_t unit_ns, struct app_trace *trace)
{
	struct json_import import = { .trace = trace, .unit_ns = unit_ns };

	trace->error = json_records__read(stream, take_record, &import, &trace->is_torn);
	spark__finish(&import.spark, trace);
	return trace->error;
}

int import__read(struct stream *stream, enum file_kind kind, int64_t unit_ns,
		 struct app_trace **imported)
{
	struct app_trace *trace = *imported = app_trace__create(stream->name);
	int error;

	if (!trace)
		return log__out_of_memory();
	error = kind == FILE_JSON ? read_json(stream, unit_ns, trace)
				  : foreign__read(stream, trace);
	if (!error && llabs(MAX(trace->base_ns, -INT64_MAX)) >= MAX_APP_TIME_NS)
		error = log__fail(ERANGE, "%s: its base time is out of range", trace->path);
	if (!error && trace->is_torn)
		log__warn("%s was cut short; this takes the events before the cut", trace->path);
	return error ? error : app_trace__finish(trace);
}
