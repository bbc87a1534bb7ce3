#include "commands/record/splitter.h"

#include "base/log.h"

int splitter__init(struct splitter *splitter, const struct trace_header *header,
		   struct compression compression, bool is_for_cutting)
{
	*splitter = (struct splitter){ .header = *header,
				       .compression = compression,
				       .is_for_cutting = is_for_cutting,
				       .state = state__create(1) };
	if (!splitter->state)
		return log__out_of_memory();
	splitter->checkpoint = checkpoint__init(splitter->state);
	return 0;
}

static void drop_writer(struct splitter *splitter)
{
	trace_writer__destroy(splitter->writer);
	state__destroy(splitter->piece_state);
	splitter->writer = NULL;
	splitter->piece_state = NULL;
}

int splitter__begin(struct splitter *splitter, int fd, const char *name, uint64_t ts)
{
	int error;

	if (ts)
		splitter->header.start_ns = checkpoint__start(&splitter->checkpoint, ts);
	splitter->header.resumes_ns = ts;
	splitter->piece_start = splitter->header.start_ns;
	splitter->piece_events = 0;
	splitter->piece_state = state__create(1);
	if (!splitter->piece_state)
		return log__out_of_memory();
	error = trace_writer__create(fd, name, &splitter->header, splitter->compression,
				     splitter->piece_state, &splitter->writer);
	splitter->piece = state__sink(splitter->piece_state, trace_writer__sink(splitter->writer));
	return error ? error : checkpoint__replay(&splitter->checkpoint, ts, &splitter->piece);
}

int splitter__put(struct splitter *splitter, const struct event *event)
{
	struct event admitted = checkpoint__admit(
		event, splitter->is_for_cutting ? 0 : splitter->header.resumes_ns);
	struct sink checkpoint = checkpoint__sink(&splitter->checkpoint);
	int error = sink__put(&checkpoint, event);

	splitter->piece_events++;
	return error ? error : sink__put(&splitter->piece, &admitted);
}

/* A checkpoint that fills a piece by itself must not make the next one due at once. */
bool splitter__is_due(const struct splitter *splitter, uint64_t ts, uint64_t max_bytes,
		      uint64_t max_ns)
{
	if (ts <= splitter->header.resumes_ns || ts <= splitter->piece_start)
		return false;
	if (max_ns && ts >= splitter->piece_start + max_ns)
		return true;
	return max_bytes && trace_writer__expected_size(splitter->writer) >= max_bytes &&
	       splitter->piece_events > checkpoint__count(&splitter->checkpoint);
}

int splitter__end(struct splitter *splitter, uint64_t ts)
{
	int error = sink__put(&splitter->piece, &(struct event){ .kind = EVENT_END, .ts = ts });

	splitter->earlier_bytes = splitter__size(splitter);
	drop_writer(splitter);
	return error;
}

uint64_t splitter__size(const struct splitter *splitter)
{
	return splitter->earlier_bytes +
	       (splitter->writer ? trace_writer__size(splitter->writer) : 0);
}

void splitter__free(struct splitter *splitter)
{
	drop_writer(splitter);
	checkpoint__free(&splitter->checkpoint);
	state__destroy(splitter->state);
	splitter->state = NULL;
}
