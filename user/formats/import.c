#include "formats/import.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/util.h"
#include "formats/chrome/import.h"
#include "formats/json/text.h"
#include "formats/perfetto/import/foreign.h"
#include "formats/perfetto/read/file_reader.h"
#include "formats/spark/import.h"

#define LOOK_AHEAD (64 * KIB)

struct json_import {
	struct app_trace *trace;
	struct chrome chrome;
	struct spark spark;
};

int import__recognise(struct stream *stream)
{
	int error = stream__fill(stream, LOOK_AHEAD);
	const char *packing = stream__packing(bytes__of(&stream->window));

	if (error)
		return error;
	if (packing)
		return log__fail(ENOTSUP, "%s has %s inside its compression; unpack it first",
				 stream->name, packing);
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
		chrome__envelope(&import->chrome, trace, record);
	} else if (json_record__get(record, "ph") ||
		   (record->is_event && !json_record__get(record, "Event"))) {
		trace->format = "Chrome JSON";
		chrome__event(&import->chrome, trace, record);
	} else if (json_record__get(record, "Event")) {
		trace->format = "a Spark event log";
		trace->clock = APP_CLOCK_REALTIME;
		spark__event(&import->spark, trace, record);
	} else {
		app_trace__skip(trace, "objects that are not events");
	}
	return trace->error;
}

static int read_json(struct json_import *import, struct stream *stream)
{
	struct app_trace *trace = import->trace;
	struct json_flaws flaws = { 0 };

	trace->error = json_records__read(stream, take_record, import, &flaws);
	trace->is_torn |= flaws.is_torn;
	trace->bad_strings += flaws.bad_strings;
	return trace->error;
}

static int finish(struct json_import *import, int error)
{
	struct app_trace *trace = import->trace;

	trace->error = error;
	spark__finish(&import->spark, trace);
	chrome__finish(&import->chrome, trace);
	if (!trace->error && llabs(MAX(trace->base_ns, -INT64_MAX)) >= MAX_APP_TIME_NS)
		return log__fail(ERANGE, "%s: its base time is out of range", trace->path);
	return app_trace__finish(trace);
}

int import__read(struct stream *stream, enum file_kind kind, int64_t unit_ns,
		 struct app_trace **trace)
{
	struct json_import import = { .chrome = chrome__init(unit_ns) };
	int error;

	import.trace = *trace = app_trace__create(stream->name);
	if (!import.trace)
		return log__out_of_memory();
	if (kind == FILE_JSON)
		return finish(&import, read_json(&import, stream));
	error = foreign__read(stream, import.trace);
	return error ? error : app_trace__finish(import.trace);
}

static int read_log_file(struct json_import *import, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	CLEANUP(stream__close) struct stream stream = { 0 };
	int error = fd < 0 ? log__errno("cannot read %s", path) : stream__open(&stream, fd, path);

	if (!error)
		error = stream__fill(&stream, LOOK_AHEAD);
	import->trace->is_torn |= stream.is_torn;
	return error || !stream.window.size ? error : read_json(import, &stream);
}

int import__read_log(const char *const *paths, size_t count, const char *name,
		     struct app_trace **trace)
{
	struct json_import import = { .chrome = chrome__init(NS_PER_US) };
	int error = 0;

	import.trace = *trace = app_trace__create(name);
	if (!import.trace)
		return log__out_of_memory();
	for (size_t i = 0; i < count && !error; i++)
		error = read_log_file(&import, paths[i]);
	return finish(&import, error);
}
