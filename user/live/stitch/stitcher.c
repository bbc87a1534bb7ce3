#include "live/stitch/stitcher.h"

#include "base/clock.h"
#include "base/util.h"
#include "live/stitch/calls.h"
#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/foresight.h"
#include "live/stitch/gaps.h"
#include "live/stitch/lookup.h"
#include "live/stitch/marks.h"
#include "live/stitch/open_marks.h"
#include "live/stitch/probes.h"
#include "live/stitch/resources.h"
#include "live/stitch/samples.h"
#include "live/stitch/sources.h"
#include "live/stitch/switches.h"
#include "live/stitch/table.h"
#include "live/stitch/tasks.h"
#include "live/stitch/titles.h"
#include "live/stitch/waits.h"

/* The processor's own prefetcher can follow the records and threads of so many. */
#define CPUS_IN_CACHE 8

struct stitcher *stitcher__create(const struct stitcher_config *config)
{
	struct stitcher *stitcher = calloc(1, sizeof(*stitcher));

	if (!stitcher)
		return NULL;
	stitcher->config = *config;
	stitcher->now = trace_time(stitcher, config->start_ts);
	stitcher->watermark = stitcher->now;
	open_marks__init(stitcher);
	stitcher->cpus = calloc(config->cpu_count, sizeof(*stitcher->cpus));
	if (!stitcher->cpus) {
		free(stitcher);
		return NULL;
	}
	return stitcher;
}

void stitcher__destroy(struct stitcher *stitcher)
{
	if (!stitcher)
		return;
	table__clear(stitcher);
	title_looks__free(&stitcher->title_looks);
	open_marks__clear(stitcher);
	mark_names__free(&stitcher->mark_names);
	sources__clear(stitcher);
	resources__clear(stitcher);
	buffer__free(&stitcher->early_mappings);
	free(stitcher->cpus);
	free(stitcher);
}

static void on_clocks(struct stitcher *stitcher, const struct record_clocks *record)
{
	struct event event = {
		.kind = EVENT_CLOCKS,
		.clocks = { stitcher->record_ts, record->monotonic_ns, record->realtime_ns },
	};

	emit(stitcher, &event);
}

/* A stack that follows a block proves that it has ended, even if the kernel hid the switch. */
static void on_stack(struct stitcher *stitcher, uint32_t cpu, const struct record_stack *record,
		     size_t size)
{
	struct thread *thread = traced_thread(stitcher, record->head.tid);

	if (thread && (record->head.flags & STACK_AFTER_BLOCK))
		cpus__see_running(stitcher, cpu, thread);
	samples__record(stitcher, cpu, record, size);
}

/* An interrupt can put two records out of order by microseconds, which changes no answer. */
#define HARMLESS_DELAY_NS (200 * NS_PER_US)

static void note_late_record(struct stitcher *stitcher, uint32_t cpu, const struct record *record)
{
	bool is_an_event = cpu != NO_CPU && record->type != RECORD_BELL &&
			   record->type != RECORD_GAP_BEGIN && record->type != RECORD_GAP_END;

	/* The hooks tell of any task's death as soon as they are attached. */
	if (record->ts < stitcher->config.start_ts)
		return;
	if (is_an_event && (stitcher->record_ts < stitcher->given_until ||
			    stitcher->record_ts + HARMLESS_DELAY_NS < stitcher->now))
		stitcher->totals.omitted[OMITTED_RETIMED]++;
}

static inline void take_time(struct stitcher *stitcher, uint32_t cpu, const struct record *record)
{
	stitcher->record_ts = trace_time(stitcher, record->ts);
	if (stitcher->record_ts < stitcher->now)
		note_late_record(stitcher, cpu, record);
}

int stitcher__record(struct stitcher *stitcher, uint32_t cpu, const struct record *record,
		     size_t size)
{
	const void *body = record;

	take_time(stitcher, cpu, record);
	switch ((enum record_type)record->type) {
	case RECORD_SWITCH:
		switches__switch(stitcher, cpu, body);
		break;
	case RECORD_WAKING:
		switches__waking(stitcher, cpu, body);
		break;
	case RECORD_ENTER:
		calls__enter(stitcher, cpu, body, size);
		break;
	case RECORD_RETURN:
		calls__return(stitcher, cpu, body, size);
		break;
	case RECORD_FILTERED_RETURN:
		calls__filtered_return(stitcher, cpu, body, size);
		break;
	case RECORD_CALL:
	case RECORD_OPEN_CALL:
		calls__held(stitcher, cpu, body, size);
		break;
	case RECORD_PROBE:
		probes__record(stitcher, cpu, body);
		break;
	case RECORD_SPAN:
	case RECORD_OPEN_SPAN:
		probes__held(stitcher, cpu, body);
		break;
	case RECORD_LEFT_SPAN:
		probes__left(stitcher, body);
		break;
	case RECORD_MARK:
		marks__record(stitcher, cpu, body);
		break;
	case RECORD_STACK:
		on_stack(stitcher, cpu, body, size);
		break;
	case RECORD_CODE:
		samples__code(stitcher, body);
		break;
	case RECORD_MAPPING:
		samples__mapping(stitcher, body);
		break;
	case RECORD_METRICS:
		emit(stitcher,
		     &(struct event){ .kind = EVENT_METRICS,
				      .metrics = &((const struct record_metrics *)body)->metrics });
		break;
	case RECORD_OPEN_CALLS_END:
		stitcher->open_calls_checked = stitcher->record_ts;
		break;
	case RECORD_TASK:
		tasks__describe(stitcher, cpu, body, size);
		break;
	case RECORD_EXEC:
		tasks__exec(stitcher, cpu, body, size);
		break;
	case RECORD_RENAME:
		tasks__rename(stitcher, body);
		break;
	case RECORD_TITLE:
		titles__record(stitcher, record, size);
		break;
	case RECORD_EXIT:
		tasks__exit(stitcher, cpu, body);
		break;
	case RECORD_CENSUS_BEGIN:
		stitcher->census++;
		stitcher->census_ts = stitcher->record_ts;
		break;
	case RECORD_CENSUS_END:
		tasks__end_census(stitcher);
		break;
	case RECORD_SOURCE:
		sources__record(stitcher, record, size);
		break;
	case RECORD_GAP_BEGIN:
		gaps__begin(stitcher, cpu);
		break;
	case RECORD_GAP_END:
		gaps__end(stitcher, cpu, body);
		break;
	case RECORD_CLOCKS:
		on_clocks(stitcher, body);
		break;
	case RECORD_OMISSION:
		stitcher__add_omission(stitcher, record->small, record->tid);
		break;
	case RECORD_RESOURCE:
		waits__describe(stitcher, body, size);
		break;
	case RECORD_BELL:
		break;
	}
	return stitcher->error;
}

/* The hot records go round the general switch, whose jump is hard to predict. */
static inline void stitch_placed(struct stitcher *stitcher, const struct placed_record *placed)
{
	const void *body = placed->record;
	uint32_t cpu = (uint32_t)placed->cpu;

	if (!placed->is_slot || placed->type > RECORD_RETURN) {
		stitcher__record(stitcher, cpu, body, placed_record__size(placed));
		return;
	}
	take_time(stitcher, cpu, body);
	if (placed->type == RECORD_ENTER)
		calls__enter(stitcher, cpu, body, sizeof(struct record_enter));
	else if (placed->type == RECORD_RETURN)
		calls__return(stitcher, cpu, body, sizeof(struct record_return));
	else if (placed->type == RECORD_SWITCH)
		switches__switch(stitcher, cpu, body);
	else
		switches__waking(stitcher, cpu, body);
}

int stitcher__records(struct stitcher *stitcher, const struct placed_record *records, size_t count)
{
	for (size_t at = 0; at < count; at += FORESEEN_RECORDS) {
		size_t end = MIN(at + FORESEEN_RECORDS, count);

		if (stitcher->config.cpu_count > CPUS_IN_CACHE)
			foresight__fetch(stitcher, records + at, end - at);
		for (size_t i = at; i < end && !stitcher->error; i++)
			stitch_placed(stitcher, &records[i]);
	}
	return stitcher->error;
}

int stitcher__advance(struct stitcher *stitcher, uint64_t ts)
{
	struct event event = { .kind = EVENT_WATERMARK };
	uint64_t held_for = stitcher->config.open_call_ns;

	stitcher->given_until = MAX(stitcher->given_until, trace_time(stitcher, ts));
	gaps__report_omissions(stitcher);
	stitcher->now = MAX(stitcher->now, stitcher->given_until);
	event.stacks_until = stitcher->now;
	event.ts = stitcher->now;
	/* A call that the kernel still holds may begin this far back. */
	if (held_for)
		event.ts = MAX(stitcher->open_calls_checked, held_for) - held_for;
	/* It is emitted even if it has not moved, so that the writer can send an old chunk. */
	event.ts = stitcher->watermark = MAX(event.ts, stitcher->watermark);
	emit_as_stamped(stitcher, &event);
	return stitcher->error;
}

int stitcher__add_loss(struct stitcher *stitcher, enum loss_kind kind, uint64_t count)
{
	stitcher->unplaced_loss[kind] += count;
	gaps__report_unplaced(stitcher);
	return stitcher->error;
}

void stitcher__add_omission(struct stitcher *stitcher, enum omission_kind kind, uint64_t count)
{
	stitcher->totals.omitted[kind] += count;
}

static uint64_t count_running_processes(const struct stitcher *stitcher)
{
	const struct process *process;
	uint64_t count = 0;

	idmap__for_each (&stitcher->processes, process) {
		const struct thread *thread = process->threads;

		while (thread && (thread->exiting || !thread->info.traced))
			thread = thread->next;
		if (thread && !process->info.is_kernel)
			count++;
	}
	return count;
}

int stitcher__finish(struct stitcher *stitcher, uint64_t ts)
{
	struct event event = { .kind = EVENT_END };

	stitcher->record_ts = trace_time(stitcher, ts);
	stitcher->totals.processes_left = count_running_processes(stitcher);
	samples__finish(stitcher);
	gaps__report_unplaced(stitcher);
	gaps__report_omissions(stitcher);
	emit(stitcher, &event);
	return stitcher->error;
}

const struct capture_totals *stitcher__totals(const struct stitcher *stitcher)
{
	return &stitcher->totals;
}

size_t stitcher__live_threads(const struct stitcher *stitcher)
{
	return stitcher->threads.count;
}
