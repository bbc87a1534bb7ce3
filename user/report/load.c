#include "report/load.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "analysis/analysis.h"
#include "base/log.h"
#include "base/util.h"
#include "perfetto/reader.h"

static int analyse(struct trace_reader *reader, struct names *names, const char *only_phase,
		   struct report **report)
{
	struct analysis *analysis =
		analysis__create(trace_reader__header(reader), names, only_phase);
	struct sink sink = analysis__sink(analysis);
	const struct event *event;
	int result, error;

	if (!analysis)
		return log__out_of_memory();
	while ((result = trace_reader__next(reader, &event)) > 0 &&
	       (result = sink__put(&sink, event)) == 0)
		continue;
	error = analysis__finish(analysis, report);
	(*report)->damaged_chunks = trace_reader__damage(reader).bad_chunks;
	return result ? result : error;
}

int load_report(const char *path, const char *only_phase, struct report **report)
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
	error = analyse(reader, names, only_phase, report);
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
