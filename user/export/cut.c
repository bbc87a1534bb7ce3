#include "export/cut.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "export/process_filter.h"
#include "model/checkpoint.h"

/* It holds the events after `from` and up to `to`. */
struct window {
	uint64_t from, to;
	struct trace_header *headers;
	struct piece_taker taker;
	struct checkpoint checkpoint;
	struct sink sink;
	uint64_t last_ts;
};

struct phase_search {
	const char *name;
	struct idmap open;
	uint64_t first, last;
};

static int find_phase(void *context, const struct event *event)
{
	struct phase_search *search = context;
	uint64_t key;

	if (search->open.count)
		search->last = event->ts;
	if (!event__is_slice(event) || event->slice.kind != SLICE_PHASE)
		return 0;
	key = (uint64_t)event->host << 16 | event->slice.lane;
	if (event->kind == EVENT_SLICE_END)
		idmap__remove(&search->open, key);
	if (event->kind != EVENT_SLICE_BEGIN || strcmp(event->slice.name->text, search->name) != 0)
		return 0;
	search->first = MIN(search->first, event->ts);
	search->last = event->ts;
	return idmap__put(&search->open, key, search) ? log__out_of_memory() : 0;
}

/* With a phase, --from and --to count from its begin. */
static int place_window(const struct cut *cut, struct timeline *timeline, struct window *window)
{
	struct phase_search search = { .name = cut->phase, .first = UINT64_MAX };
	uint64_t start = trace_header__start(window->headers);
	int error = cut->phase ? timeline__play(timeline, (struct sink){ find_phase, &search }) : 0;

	idmap__clear(&search.open, NULL);
	if (error)
		return error;
	if (cut->phase && !search.last)
		return log__fail(ENOENT,
				 "the trace has no phase named '%s'; `weft report` lists them",
				 cut->phase);
	start = cut->phase ? search.first - 1 : start;
	window->from = cut->from_ns || cut->phase ? start + cut->from_ns : 0;
	window->to = MIN(cut->to_ns ? start + cut->to_ns : UINT64_MAX,
			 cut->phase ? search.last : UINT64_MAX);
	return 0;
}

static int open_window(struct window *window)
{
	uint64_t start = checkpoint__start(&window->checkpoint, window->from);
	int error;

	for (size_t i = 0; window->from && i < window->headers->host_count; i++) {
		if (window->headers[i].start_ns <= window->from)
			window->headers[i].start_ns = start;
		window->headers[i].resumes_ns = window->from;
	}
	error = window->taker.begin(window->taker.context, window->headers, &window->sink);
	if (!error)
		error = checkpoint__replay(&window->checkpoint, window->from, &window->sink);
	checkpoint__free(&window->checkpoint);
	return error;
}

static int pass_window(void *context, const struct event *event)
{
	struct window *window = context;
	struct event admitted = checkpoint__admit(event, window->from);
	int error = 0;

	window->last_ts = event->ts;
	if (!window->sink.consume && window->from && event->ts <= window->from)
		return checkpoint__follow(&window->checkpoint, event);
	if (!window->sink.consume)
		error = open_window(window);
	if (error || event->ts <= window->to)
		return error ? error : sink__put(&window->sink, &admitted);
	/* Another host's events may still be a nanosecond behind. */
	if (event->kind != EVENT_WATERMARK && event->kind != EVENT_END)
		return 0;
	error = sink__put(&window->sink, &(struct event){ .kind = EVENT_END, .ts = window->to });
	return error ? error : SINK_HAS_ENOUGH;
}

static int play_window(const struct cut *cut, struct timeline *timeline, struct window *window)
{
	CLEANUP(process_filter__free)
	struct process_filter filter = { .pids = &cut->pids, .sink = { pass_window, window } };
	uint64_t start = trace_header__start(window->headers);
	int error = timeline__play(timeline,
				   cut->pids.size ? process_filter__sink(&filter) : filter.sink);

	if (!error && cut->pids.size && !filter.has_matched)
		return log__fail(ESRCH,
				 "-p: no such process is in the trace; `weft report` lists them");
	if (!error && (!window->sink.consume || window->from >= window->to))
		return log__fail(ERANGE, "--from: that is past the end; the trace lasts %s",
				 units__time(window->last_ts - MIN(start, window->last_ts)).text);
	return error;
}

int cut__play(const struct cut *cut, struct timeline *timeline, struct piece_taker taker)
{
	size_t size = timeline__headers(timeline)->host_count * sizeof(struct trace_header);
	AUTO_FREE struct trace_header *headers = malloc(size);
	struct window window = { .headers = headers, .taker = taker };
	int error;

	if (!headers)
		return log__out_of_memory();
	memcpy(headers, timeline__headers(timeline), size);
	/* It no longer has every event of its time, so it cannot stand in for the recording. */
	if (cut->pids.size)
		trace_header__renew(headers);
	error = place_window(cut, timeline, &window);
	if (!error)
		error = play_window(cut, timeline, &window);
	checkpoint__free(&window.checkpoint);
	return error;
}
