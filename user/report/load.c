#include "report/load.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "analysis/analysis.h"
#include "base/log.h"
#include "base/util.h"
#include "perfetto/reader.h"

/* Returns the host's place in the list, or the length of the list if it is not there. */
static uint64_t find_host(const struct trace_header *headers, const char *name)
{
	uint64_t host = 0;

	while (host < headers->host_count && strcmp(headers[host].host, name) != 0)
		host++;
	return host;
}

static int feed_one_host(struct trace_reader *reader, uint64_t host, struct sink sink)
{
	const struct event *event;
	uint64_t last_ts = 0;
	int result = 0;

	while (!result && (result = trace_reader__next(reader, &event)) > 0) {
		struct event own = *event;

		own.host = 0;
		own.ts = last_ts =
			event->host == host && event->kind != EVENT_END ? event->ts : last_ts;
		result = event->host == host || event->kind == EVENT_END ? sink__put(&sink, &own)
									 : 0;
	}
	return result;
}

static int feed(struct trace_reader *reader, struct sink sink)
{
	const struct event *event;
	int result = 0;

	while (!result && (result = trace_reader__next(reader, &event)) > 0)
		result = sink__put(&sink, event);
	return result;
}

static int analyse(struct trace_reader *reader, struct names *names, const char *only_phase,
		   const char *only_host, struct report **report)
{
	const struct trace_header *headers = trace_reader__header(reader);
	uint64_t host = only_host ? find_host(headers, only_host) : 0;
	struct trace_header alone = headers[host % headers->host_count];
	struct analyser *analyser;
	int result, error;

	alone.host_count = 1;
	analyser = analyser__create(only_host ? &alone : headers, names, only_phase);
	if (!analyser)
		return log__out_of_memory();
	if (host == headers->host_count)
		result = log__fail(
			ENOENT,
			"the trace has no host named '%s'; `weft report` without --host lists them",
			only_host);
	else
		result = only_host ? feed_one_host(reader, host, analyser__sink(analyser))
				   : feed(reader, analyser__sink(analyser));
	error = analyser__finish(analyser, report);
	(*report)->damaged_chunks = trace_reader__damage(reader).bad_chunks;
	return result ? result : error;
}

int load_report(const char *path, const char *only_phase, const char *only_host,
		struct report **report)
{
	AUTO_CLOSE int fd =
		strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct trace_reader *reader;
	struct names *names;
	int error;

	*report = NULL;
	if (fd < 0)
		return log__errno("cannot read %s", path);
	names = names__create();
	error = names ? trace_reader__open(fd, path, names, &reader) : log__out_of_memory();
	if (error) {
		names__destroy(names);
		return error;
	}
	error = analyse(reader, names, only_phase, only_host, report);
	trace_reader__close(reader);
	if (!error && only_phase && !(*report)->phases.count)
		error = log__fail(
			ENOENT,
			"%s has no phase named '%s'; `weft report` without --phase lists them",
			path, only_phase);
	if (!error && !(*report)->is_complete)
		log__warn("%s was cut short; this covers its whole chunks", path);
	return error;
}
