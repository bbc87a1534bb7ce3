#include "commands/record/splitter.h"

int splitter__begin(struct splitter *splitter, int fd, const char *name, uint64_t ts)
{
	int error;

	if (ts)
		splitter->header.start_ns = checkpoint__start(&splitter->checkpoint, ts);
	splitter->header.resumes_ns = ts;
	splitter->part_start = splitter->header.start_ns;
	splitter->part_events = 0;
	error = trace_writer__create(fd, name, &splitter->header, splitter->compression,
				     &splitter->writer);
	splitter->part = trace_writer__sink(splitter->writer);
	return error ? error : checkpoint__replay(&splitter->checkpoint, ts, &splitter->part);
}

int splitter__put(struct splitter *splitter, const struct event *event)
{
	struct event admitted = checkpoint__admit(
		event, splitter->is_for_cutting ? 0 : splitter->header.resumes_ns);
	int error = checkpoint__follow(&splitter->checkpoint, event);

	splitter->part_events++;
	return error ? error : sink__put(&splitter->part, &admitted);
}

/* A checkpoint that fills a part by itself must not make the next one due at once. */
bool splitter__is_due(const struct splitter *splitter, uint64_t ts, uint64_t max_bytes,
		      uint64_t max_ns)
{
	if (ts <= splitter->header.resumes_ns || ts <= splitter->part_start)
		return false;
	return (max_ns && ts >= splitter->part_start + max_ns) ||
	       (max_bytes && splitter->part_events > splitter->checkpoint.count &&
		trace_writer__expected_size(splitter->writer) >= max_bytes);
}

int splitter__end(struct splitter *splitter, uint64_t ts)
{
	int error = sink__put(&splitter->part, &(struct event){ .kind = EVENT_END, .ts = ts });

	splitter->earlier_bytes = splitter__size(splitter);
	trace_writer__destroy(splitter->writer);
	splitter->writer = NULL;
	return error;
}

uint64_t splitter__size(const struct splitter *splitter)
{
	return splitter->earlier_bytes +
	       (splitter->writer ? trace_writer__size(splitter->writer) : 0);
}

void splitter__free(struct splitter *splitter)
{
	trace_writer__destroy(splitter->writer);
	splitter->writer = NULL;
	checkpoint__free(&splitter->checkpoint);
}
