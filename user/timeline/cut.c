#include "timeline/cut.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "model/moment.h"
#include "timeline/checkpoint.h"
#include "timeline/phase_span.h"
#include "timeline/process_filter.h"

/*
 * A slice that is open at the window's start may turn out, any time later, to have been cut at a
 * gap before it. So after a gap the checkpoint takes a pass of its own.
 */
enum pass {
	ONLY_PASS,
	LOOKING_AHEAD,
	SECOND_PASS,
};

/* It holds the events whose own moment is after `from` and up to `to`. */
struct window {
	uint64_t from, to;
	bool shortens_blocks, ends_blocks;
	struct trace_header *headers;
	struct piece_taker taker;
	struct state *state_before, *state_inside;
	struct checkpoint checkpoint;
	struct sink before; /* takes what comes before the window */
	enum pass pass;
	bool follows_a_gap;
	struct sink sink;
	uint64_t last_ts;
	bool has_end;
};

/* With a phase, --from and --to count from its begin. */
static int place_window(const struct cut *cut, struct timeline *timeline, struct window *window)
{
	uint64_t start = trace_header__start(window->headers);

	window->to = UINT64_MAX;
	if (cut->phase) {
		struct phase_span span;
		int error = phase_span__find(timeline, cut->phase, &span);

		if (error)
			return error;
		/* The window holds what is after its start, and has to hold the begin. */
		start = span.first_begin - 1;
		window->to = span.last_end;
	}
	if (cut->from_ns || cut->phase)
		window->from = start + cut->from_ns;
	if (cut->to_ns)
		window->to = MIN(window->to, start + cut->to_ns);
	return 0;
}

static int open_window(struct window *window)
{
	uint64_t start = checkpoint__start(&window->checkpoint, window->from);
	struct sink taken = { 0 };
	int error;

	for (size_t i = 0; window->from && i < window->headers->host_count; i++) {
		if (window->headers[i].start_ns <= window->from)
			window->headers[i].start_ns = start;
		window->headers[i].resumes_ns = window->from;
	}
	error = window->taker.begin(window->taker.context, window->headers, window->state_inside,
				    &taken);
	window->sink = state__sink(window->state_inside, taken);
	if (!error)
		error = checkpoint__replay(&window->checkpoint, window->from, &window->sink);
	checkpoint__free(&window->checkpoint);
	state__destroy(window->state_before);
	window->state_before = NULL;
	return error;
}

static int put_block(const struct window *window, struct event event)
{
	struct sample sample = *event.sample;
	uint64_t end_ns = sample.at_ns + sample.weight_ns;

	if (window->ends_blocks && end_ns > window->to)
		end_ns = window->to + 1;
	if (window->from && sample.at_ns <= window->from) {
		if (!window->shortens_blocks || end_ns <= window->from + 1)
			return 0;
		sample.at_ns = window->from + 1;
	}
	sample.weight_ns = end_ns - sample.at_ns;
	event.sample = &sample;
	return sink__put(&window->sink, &event);
}

static int put_if_inside(const struct window *window, const struct event *event)
{
	uint64_t moment = event__moment(event);
	struct event admitted;

	if (moment > window->to || event->kind == EVENT_END)
		return 0;
	if (event__is_cut_end(event)) {
		if (moment <= window->from && window->pass == SECOND_PASS)
			return 0;
		admitted = checkpoint__admit(event, window->headers[event->host].resumes_ns);
		return sink__put(&window->sink, &admitted);
	}
	if (event->kind == EVENT_SAMPLE && event->sample->kind == SAMPLE_BLOCKED)
		return put_block(window, *event);
	return moment > window->from || !window->from ? sink__put(&window->sink, event) : 0;
}

static int follow_until_window(struct window *window, const struct event *event)
{
	window->follows_a_gap |= event->kind == EVENT_GAP_BEGIN;
	return window->pass == SECOND_PASS ? 0 : sink__put(&window->before, event);
}

/* It reads to the end, since a block's stack is written only when the block is over. */
static int pass_window(void *context, const struct event *event)
{
	struct window *window = context;
	int error = 0;

	window->last_ts = MAX(window->last_ts, event->ts);
	window->has_end |= event->kind == EVENT_END;
	if (window->sink.consume)
		return put_if_inside(window, event);
	if (window->from && event->ts <= window->from)
		return follow_until_window(window, event);
	if (window->pass == ONLY_PASS && window->follows_a_gap)
		window->pass = LOOKING_AHEAD;
	if (window->pass != LOOKING_AHEAD) {
		error = open_window(window);
		return error ? error : put_if_inside(window, event);
	}
	if (event__is_cut_end(event) && event->slice.cut_ns <= window->from)
		error = sink__put(&window->before, event);
	return error;
}

static int play_filtered(const struct cut *cut, struct timeline *timeline, struct sink sink)
{
	AUTO_STATE state = state__create(timeline__headers(timeline)->host_count);
	CLEANUP(process_filter__free) struct process_filter filter = { 0 };
	int error;

	if (!state)
		return log__out_of_memory();
	filter = process_filter__init(&cut->pids, state, sink);
	error = timeline__play(timeline, state, process_filter__sink(&filter));
	if (!error && !filter.has_matched)
		return log__fail(ESRCH,
				 "-p: no such process is in the trace; `weft report` lists them");
	return error;
}

static int play_once(const struct cut *cut, struct timeline *timeline, struct window *window)
{
	struct sink sink = { pass_window, window };

	return cut->pids.count ? play_filtered(cut, timeline, sink)
			       : timeline__play(timeline, NULL, sink);
}

/* A copy of a piece has to end where that does, since the next piece resumes there. */
static uint64_t end_of(const struct window *window, const struct timeline *timeline)
{
	uint64_t end = MIN(window->last_ts, window->to);
	uint64_t declared = timeline__declared_end(timeline);

	return declared > window->from ? MIN(end, declared) : end;
}

static int play_window(const struct cut *cut, struct timeline *timeline, struct window *window)
{
	uint64_t start = trace_header__start(window->headers);
	int error = play_once(cut, timeline, window);

	if (!error && window->pass == LOOKING_AHEAD) {
		window->pass = SECOND_PASS;
		error = play_once(cut, timeline, window);
	}
	if (error)
		return error;
	if (cut->phase && window->from >= window->to)
		return log__fail(ERANGE,
				 "--from: that is past the end of the phase, which lasts %s",
				 units__time(window->to + cut->from_ns - window->from).text);
	if (!window->sink.consume || window->from >= window->to)
		return log__fail(ERANGE, "--from: that is past the end; the trace lasts %s",
				 units__time(window->last_ts - MIN(start, window->last_ts)).text);
	if (!window->has_end && window->last_ts <= window->to)
		return 0;
	return sink__put(&window->sink,
			 &(struct event){ .kind = EVENT_END, .ts = end_of(window, timeline) });
}

static void free_window(struct window *window)
{
	checkpoint__free(&window->checkpoint);
	state__destroy(window->state_before);
	state__destroy(window->state_inside);
	free(window->headers);
}

int cut__play(const struct cut *cut, struct timeline *timeline, struct piece_taker taker)
{
	size_t host_count = timeline__headers(timeline)->host_count;
	CLEANUP(free_window)
	struct window window = { .shortens_blocks = cut->shortens_blocks,
				 .ends_blocks = cut->ends_blocks,
				 .headers = calloc(host_count, sizeof(struct trace_header)),
				 .taker = taker,
				 .state_before = state__create(host_count),
				 .state_inside = state__create(host_count) };
	int error;

	if (!window.headers || !window.state_before || !window.state_inside)
		return log__out_of_memory();
	memcpy(window.headers, timeline__headers(timeline), host_count * sizeof(*window.headers));
	/* It no longer has every event of its time, so it cannot stand in for the recording. */
	if (cut->pids.count)
		trace_header__renew(window.headers);
	window.checkpoint = checkpoint__init(window.state_before);
	window.before = state__sink(window.state_before, checkpoint__sink(&window.checkpoint));
	error = place_window(cut, timeline, &window);
	if (!error)
		error = play_window(cut, timeline, &window);
	return error ? error : taker.finish(taker.context);
}
