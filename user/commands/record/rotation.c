#include <stdatomic.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "commands/record/boundary.h"
#include "commands/record/destination.h"
#include "commands/record/piece_files.h"
#include "commands/record/splitter.h"

/* It bounds what a piece gains at its end, and what is lost if weft is killed. */
#define MAX_NAME_WAIT_NS (5 * NS_PER_S)

struct rotation {
	struct destination base;
	struct piece_files files;
	struct splitter splitter;
	struct sink in_piece; /* takes what the boundary does not hold */
	struct boundary boundary;
	atomic_bool is_committed; /* from then on the files are the sink's */
	atomic_uint_fast64_t size;
};

static int open_first(struct destination *base)
{
	struct piece_files *files = &((struct rotation *)base)->files;

	*files = piece_files__init(base->path, base->owner, base->options->keep);
	return piece_files__open(files);
}

static int rotate(struct rotation *self, uint64_t ts)
{
	struct output *output = &self->files.output;
	int error = splitter__end(&self->splitter, ts);

	if (!error)
		error = piece_files__finish(&self->files);
	if (!error)
		error = piece_files__open(&self->files);
	if (!error)
		error = splitter__begin(&self->splitter, output->fd, output->path, ts);
	return error ? error : piece_files__commit(&self->files);
}

static int put_in_piece(void *context, const struct event *event)
{
	struct rotation *self = context;
	const struct destination_options *options = self->base.options;
	int error = event->kind == EVENT_END ? splitter__end(&self->splitter, event->ts)
					     : splitter__put(&self->splitter, event);

	if (error || event->kind != EVENT_WATERMARK)
		return error;
	self->size = splitter__size(&self->splitter);
	if (self->is_committed && splitter__is_due(&self->splitter, event->ts,
						   options->rotate_bytes, options->rotate_ns)) {
		self->boundary.ts = event->ts;
		if (!self->boundary.first_ts)
			self->boundary.first_ts = event->ts;
	}
	return 0;
}

static int cross_boundaries(struct rotation *self)
{
	struct boundary *boundary = &self->boundary;
	int error = 0;

	while (!error && boundary->ts && boundary__verdict(boundary) != BOUNDARY_WAITS) {
		if (boundary__verdict(boundary) == BOUNDARY_STANDS) {
			boundary->first_ts = 0;
			error = boundary__release_late(boundary, &self->in_piece);
			if (!error)
				error = rotate(self, boundary->ts);
		}
		if (!error)
			error = boundary__release(boundary, &self->in_piece);
	}
	return error;
}

static int consume(void *context, const struct event *event)
{
	struct rotation *self = context;
	int error;

	boundary__follow(&self->boundary, event);
	error = self->boundary.ts ? boundary__hold(&self->boundary, event)
				  : sink__put(&self->in_piece, event);
	if (!error && self->boundary.ts)
		error = cross_boundaries(self);
	if (event->kind == EVENT_WATERMARK)
		self->base.patience->has_run_out = self->boundary.first_ts;
	return error;
}

static int begin(struct destination *base, const struct trace_header *header, struct state *state,
		 struct sink *sink)
{
	struct rotation *self = (void *)base;
	struct compression compression = base->options->compression;
	int error;

	(void)state;
	base->patience->longest_wait_ns = MAX_NAME_WAIT_NS;
	compression.must_keep_up = true;
	error = splitter__init(&self->splitter, header, compression, false);
	if (error)
		return error;
	self->in_piece = state__sink(self->splitter.state, (struct sink){ put_in_piece, self });
	*sink = (struct sink){ consume, self };
	return splitter__begin(&self->splitter, self->files.output.fd, self->files.output.path, 0);
}

static int commit(struct destination *base)
{
	struct rotation *self = (void *)base;
	int error = piece_files__commit(&self->files);

	self->is_committed = !error;
	return error;
}

static struct destination_sizes sizes(struct destination *base)
{
	return (struct destination_sizes){ ((struct rotation *)base)->size, 0 };
}

static int finish(struct destination *base, int error)
{
	struct rotation *self = (void *)base;
	char names[2 * PATH_MAX + sizeof(" to ")];

	splitter__free(&self->splitter);
	if (!error)
		error = piece_files__finish(&self->files);
	piece_files__describe(&self->files, names, sizeof(names));
	if (error)
		log__print("recording stopped early; what came before is in %s", names);
	else
		log__print("wrote %s in all, and kept %s. Each opens alone, and `weft merge` joins "
			   "them",
			   units__size(splitter__size(&self->splitter)).text, names);
	return error;
}

static void close_pieces(struct destination *base)
{
	struct rotation *self = (void *)base;

	splitter__free(&self->splitter);
	boundary__free(&self->boundary);
	output__close(&self->files.output);
}

const struct destination_kind rotation = {
	.size = sizeof(struct rotation),
	.needs_order = true,
	.open = open_first,
	.begin = begin,
	.commit = commit,
	.sizes = sizes,
	.finish = finish,
	.close = close_pieces,
};
