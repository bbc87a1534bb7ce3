#include "analysis/analysis.h"

#include "analysis/app_spans.h"
#include "analysis/durations.h"
#include "analysis/holders.h"
#include "analysis/host_analysis.h"
#include "analysis/phases.h"
#include "analysis/rows.h"
#include "analysis/tallies.h"
#include "analysis/totals.h"
#include "analysis/waits.h"
#include "base/log.h"
#include "base/util.h"

struct analyser {
	struct idmap tallies;
	struct host_analysis hosts[];
};

struct analyser *analyser__create(const struct trace_header *headers, struct state *state,
				  struct names *names, const char *only_phase)
{
	size_t count = MAX(headers->host_count, 1);
	struct analyser *analyser =
		calloc(1, sizeof(*analyser) + count * sizeof(struct host_analysis));
	struct roster *roster = roster__create(state);
	struct report *report =
		analyser && roster ? report__create(headers, names, only_phase) : NULL;
	struct slot_sizes sizes = { .process = sizeof(struct timed_process),
				    .thread = sizeof(struct timed_thread),
				    .slice = sizeof(struct timed_slice) };
	struct state_slot slot = state__claim(state, sizes, SLICES_WITH_SPAN_ARGS);

	state__follow_waits(state);
	if (!report) {
		free(analyser);
		roster__destroy(roster);
		names__destroy(names);
		return NULL;
	}
	report->roster = roster;
	for (size_t i = 0; i < count; i++) {
		struct host_analysis *analysis = &analyser->hosts[i];

		analysis->state = state;
		analysis->slot = slot;
		analysis->report = report;
		analysis->host = &report->hosts[i];
		analysis->index = (uint16_t)i;
		analysis->tallies = &analyser->tallies;
		analysis->now = headers[i].start_ns;
		analysis->chosen_phase = only_phase ? names__intern_bytes(names, only_phase) : NULL;
		analysis->long_waits = long_waits__empty(&headers[i]);
		phases__start(analysis);
	}
	return analyser;
}

static void advance(struct host_analysis *analysis, uint64_t ts)
{
	uint64_t passed = ts - MIN(ts, analysis->now);

	analysis->now += passed;
	if (host_analysis__is_counting(analysis)) {
		analysis->clocks.counted += passed;
		if (!analysis->open_gaps)
			analysis->clocks.trusted += passed;
	}
}

/* A piece may have the whole of a block that began before it, or that outlasts it. */
static struct sample within_trace(const struct host_analysis *analysis, struct sample sample)
{
	uint64_t end_ns = MIN(sample.at_ns + sample.weight_ns, analysis->now);

	if (sample.kind == SAMPLE_BLOCKED) {
		sample.at_ns = MAX(sample.at_ns, analysis->host->header.start_ns);
		sample.weight_ns = end_ns - MIN(end_ns, sample.at_ns);
	}
	return sample;
}

static void on_sample(struct host_analysis *analysis, const struct event *event)
{
	const struct sample inside = within_trace(analysis, *event->sample), *sample = &inside;
	struct report *report = analysis->report;
	struct profiled_sample profiled = {
		.sample = sample,
		.program = names__intern(report->names, rows__program_of(analysis, sample->pid)),
		.stack = { .frames = sample->frames,
			   .depth = sample->depth,
			   .ns = sample->weight_ns,
			   .thread = (uint64_t)event->host * MAX_TID + event->tid,
			   .is_blocked = sample->kind == SAMPLE_BLOCKED },
		.needs_phase = analysis->chosen_phase != NULL,
	};

	if (sample->kind == SAMPLE_WAKING || !sample->depth)
		return;
	if (profiled.stack.is_blocked) {
		struct long_wait wait = waits__of_block(analysis, event);

		profiled.stack.is_idle = wait.is_idle;
		profiled.stack.wait = wait.kind;
	}
	host_analysis__check(analysis,
			     profile__add(&report->profile, &analysis->profiled_phases, &profiled));
}

static void on_gap_end(struct host_analysis *analysis, const uint64_t *lost)
{
	uint64_t before = analysis->host->lost_events;

	if (analysis->open_gaps)
		analysis->open_gaps--;
	for (int kind = 0; kind < LOSS_KINDS; kind++) {
		analysis->report->lost_in_gaps[kind] += lost[kind];
		analysis->host->lost_events += lost[kind];
	}
	if (analysis->host->lost_events == before)
		analysis->report->has_uncounted_loss = true;
}

static void on_omission(struct host_analysis *analysis, enum omission_kind kind, uint64_t count)
{
	analysis->report->omitted[kind] += count;
	if (omissions[kind].loss != LOSS_KINDS)
		analysis->host->lost_events += count;
}

static void on_instant(struct host_analysis *analysis, const struct event *event)
{
	struct dump_reason *dump = &analysis->report->dump;

	if (dump_reason__note(dump, event))
		dump->thread = host_analysis__entry(analysis, dump->tid);
	durations__instant(analysis, event);
}

static int consume(void *context, const struct event *event)
{
	struct host_analysis *analysis = &((struct analyser *)context)->hosts[event->host];

	/* Each host of a merged trace ends with its own last event. */
	if (event->kind != EVENT_END || analysis->report->host_count == 1)
		advance(analysis, event->ts);
	switch (event->kind) {
	case EVENT_SWITCH:
		waits__switch(analysis, event);
		break;
	case EVENT_WAKING:
		waits__waking(analysis, event);
		break;
	case EVENT_FORK:
		analysis->newborn_tid = event->tid;
		break;
	case EVENT_THREAD_STATE:
		waits__thread_state(analysis, event);
		break;
	case EVENT_WAIT:
		waits__found(analysis, event);
		break;
	case EVENT_SLICE_BEGIN:
		durations__begin(analysis, event);
		break;
	case EVENT_SLICE_END:
		durations__end(analysis, event);
		break;
	case EVENT_INSTANT:
		on_instant(analysis, event);
		break;
	case EVENT_SAMPLE:
		on_sample(analysis, event);
		break;
	case EVENT_METRICS:
		phases__metrics(analysis, event->metrics);
		host_analysis__check(analysis,
				     series__add(&analysis->report->series, event->metrics));
		break;
	case EVENT_PROCESS:
		rows__process(analysis, event);
		break;
	case EVENT_THREAD:
		rows__thread(analysis, event);
		break;
	case EVENT_THREAD_END:
		rows__end_thread(analysis);
		break;
	case EVENT_GAP_BEGIN:
		analysis->open_gaps++;
		phases__note_gap(analysis);
		break;
	case EVENT_GAP_END:
		on_gap_end(analysis, event->lost);
		break;
	case EVENT_OMISSION:
		on_omission(analysis, event->omission.kind, event->omission.count);
		break;
	case EVENT_APP_TRACK:
		app_spans__add_track(analysis, event->track);
		break;
	case EVENT_APP:
		app_spans__add_event(analysis, event->app);
		break;
	case EVENT_END:
		analysis->report->is_complete = true;
		break;
	case EVENT_SOURCE:
		if (host_analysis__is_counting(analysis))
			host_analysis__check(analysis,
					     source_tables__add(&analysis->report->sources,
								analysis->state,
								analysis->report->roster, event));
		break;
	case EVENT_COUNTER:
	case EVENT_CLOCKS:
	case EVENT_WATERMARK:
		break;
	}
	return analysis->error;
}

void analyser__keep_stack_choices(struct analyser *analyser)
{
	analyser->hosts->report->profile.keeps_choices = true;
}

struct sink analyser__sink(struct analyser *analyser)
{
	return (struct sink){ consume, analyser };
}

int analyser__finish(struct analyser *analyser, struct report **finished)
{
	struct report *report = analyser->hosts[0].report;
	int error = 0;

	for (size_t i = 0; i < report->host_count; i++) {
		struct host_analysis *analysis = &analyser->hosts[i];

		if (host_analysis__is_counting(analysis))
			holders__finish(analysis);
		durations__finish(analysis);
		app_spans__finish(analysis);
		rows__end_all(analysis);
		phases__finish(analysis);
		vector__free(&analysis->cpus);
		idmap__clear(&analysis->gils, NULL);
		row_file__free(&analysis->long_waits.rows);
		if (analysis->open_gaps)
			report->has_uncounted_loss = true;
		report->end_ns = MAX(report->end_ns, analysis->now);
		if (!error)
			error = analysis->error;
	}
	tallies__sort(report);
	transfers__finish(&report->transfers);
	wait_table__finish(&report->waits);
	stuck_threads__sort(&report->stuck);
	source_tables__finish(&report->sources);
	idmap__clear(&analyser->tallies, NULL);
	free(analyser);
	*finished = report;
	if (totals__finish(report) || deadlocks__find(&report->deadlocks, &report->stuck))
		return log__out_of_memory();
	return error;
}
