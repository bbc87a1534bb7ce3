/* The destination of a recording that is only printed. */
#include "commands/record/destination.h"

static int do_nothing(struct destination *self)
{
	(void)self;
	return 0;
}

static int discard(void *context, const struct event *event)
{
	(void)context;
	(void)event;
	return 0;
}

static int begin(struct destination *self, const struct trace_header *header, struct state *state,
		 struct sink *sink)
{
	(void)header;
	(void)state;
	*sink = (struct sink){ discard, self };
	return 0;
}

static struct destination_sizes sizes(struct destination *self)
{
	(void)self;
	return (struct destination_sizes){ 0 };
}

static int finish(struct destination *self, int error)
{
	(void)self;
	return error;
}

static void close_nothing(struct destination *self)
{
	(void)self;
}

const struct destination_kind no_file = {
	.size = sizeof(struct destination),
	.open = do_nothing,
	.begin = begin,
	.commit = do_nothing,
	.sizes = sizes,
	.finish = finish,
	.close = close_nothing,
};
