#include "base/log.h"
#include "base/units.h"
#include "formats/format.h"
#include "formats/perfetto/write/writer.h"

static int create(const struct export_target *target, const struct trace_header *headers,
		  struct state *state, struct sink *sink)
{
	struct trace_writer *writer = NULL;
	int error = trace_writer__create(target->fd, target->name, headers, target->compression,
					 state, &writer);

	*sink = trace_writer__sink(writer);
	return error;
}

static int finish(void *writer, uint64_t event_count)
{
	int error = trace_writer__flush(writer);

	if (!error && is_too_big_for_viewer(trace_writer__plain_size(writer), event_count))
		log__warn("at %s events the trace is too big for the Perfetto viewer in a "
			  "browser; " HOW_TO_CUT,
			  units__count(event_count).text);
	return error;
}

static void destroy(void *writer)
{
	trace_writer__destroy(writer);
}

const struct export_format perfetto_format = { create, finish, destroy, .holds_stacks = false };
