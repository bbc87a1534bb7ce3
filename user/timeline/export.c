#include "timeline/export.h"

struct writing {
	const struct export_format *format;
	const struct export_target *target;
	struct sink sink;
	uint64_t event_count;
};

static int count_and_write(void *context, const struct event *event)
{
	struct writing *writing = context;
	const struct additions *additions = &writing->target->additions;
	int error = additions->put_before
			    ? additions->put_before(additions->context, event, &writing->sink)
			    : 0;

	if (event->kind != EVENT_WATERMARK)
		writing->event_count++;
	return error ? error : sink__put(&writing->sink, event);
}

static int begin_writing(void *context, const struct trace_header *headers, struct state *state,
			 struct sink *sink)
{
	struct writing *writing = context;

	*sink = (struct sink){ count_and_write, writing };
	return writing->format->create(writing->target, headers, state, &writing->sink);
}

static int finish_writing(void *context)
{
	const struct writing *writing = context;

	return writing->format->finish(writing->sink.context, writing->event_count);
}

int export__write(struct timeline *timeline, const struct cut *cut,
		  const struct export_format *format, const struct export_target *target,
		  uint64_t *event_count)
{
	struct writing writing = { .format = format, .target = target };
	int error = cut__play(cut, timeline,
			      (struct piece_taker){ begin_writing, finish_writing, &writing });

	format->destroy(writing.sink.context);
	*event_count = writing.event_count;
	return error;
}
