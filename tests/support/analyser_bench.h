/* Feeds an analyser with events that have known times. */
#pragma once

#include "analysis/analysis.h"
#include "base/util.h"
#include "unit.h"

#define TID 7

struct bench {
	struct names *names;
	struct state *state;
	struct analyser *analyser;
	uint64_t now;
};

static inline void put(struct bench *bench, struct event event)
{
	struct sink sink = state__sink(bench->state, analyser__sink(bench->analyser));

	event.ts = bench->now = MAX(bench->now, event.ts);
	assert_int_equal(sink__put(&sink, &event), 0);
}

/* With one thread, which is running. */
static inline struct bench start_bench(const struct trace_header *header, const char *only_phase)
{
	static const char *const argv[] = { "app" };
	static const struct process_info process = { .argc = 1, .argv = argv };
	static const struct thread_info thread = { .traced = true, .pid = TID };
	struct bench bench = { names__create(), state__create(1), .now = header->start_ns };

	bench.analyser = analyser__create(header, bench.state, bench.names, only_phase);
	put(&bench, (struct event){ 0, EVENT_PROCESS, .tid = TID, .process = &process });
	put(&bench, (struct event){ 0, EVENT_THREAD, .tid = TID, .thread = &thread });
	put(&bench, (struct event){ 0, EVENT_SWITCH, .switched.next_tid = TID });
	return bench;
}

static inline struct report *finish(const struct bench *bench)
{
	struct report *report;

	assert_int_equal(analyser__finish(bench->analyser, &report), 0);
	state__destroy(bench->state);
	return report;
}
