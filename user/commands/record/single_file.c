#include "base/log.h"
#include "base/units.h"
#include "commands/record/destination.h"
#include "formats/perfetto/write/writer.h"

struct single_file {
	struct destination base;
	struct output output;
	struct trace_writer *writer;
};

static int open_file(struct destination *base)
{
	return output__open(&((struct single_file *)base)->output, base->path, base->owner);
}

static int begin(struct destination *base, const struct trace_header *header, struct state *state,
		 struct sink *sink)
{
	struct single_file *self = (void *)base;
	struct compression compression = base->options->compression;
	int error;

	compression.must_keep_up = true;
	error = trace_writer__create(self->output.fd, self->output.path, header, compression, state,
				     &self->writer);
	*sink = trace_writer__sink(self->writer);
	return error;
}

static int commit(struct destination *base)
{
	return output__commit(&((struct single_file *)base)->output);
}

static struct destination_sizes sizes(struct destination *base)
{
	struct trace_writer *writer = ((struct single_file *)base)->writer;

	return (struct destination_sizes){ trace_writer__size(writer),
					   trace_writer__plain_size(writer) };
}

static int finish(struct destination *base, int error)
{
	struct single_file *self = (void *)base;
	const char *path = self->output.path, *argument = self->output.is_file ? path : "FILE";
	uint64_t size = trace_writer__size(self->writer);

	trace_writer__destroy(self->writer);
	self->writer = NULL;
	if (!error)
		error = output__close(&self->output);
	if (!error)
		log__print("wrote %s (%s). Run `weft report %s` or `weft open %s`", path,
			   units__size(size).text, argument, argument);
	else if (self->output.is_file)
		log__print("recording stopped early; %s holds what came before", path);
	return error;
}

static void close_file(struct destination *base)
{
	struct single_file *self = (void *)base;

	trace_writer__destroy(self->writer);
	output__close(&self->output);
}

const struct destination_kind single_file = {
	.size = sizeof(struct single_file),
	.open = open_file,
	.begin = begin,
	.commit = commit,
	.sizes = sizes,
	.finish = finish,
	.close = close_file,
};
