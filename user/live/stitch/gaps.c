/* What is missing: stretches of time in which a CPU's records were lost, and omissions. */
#include <string.h>

#include "base/util.h"
#include "live/stitch/state.h"

_Static_assert((int)LOSS_KINDS == (int)RECORD_LOSS_KINDS &&
		       (int)LOSS_SYSCALLS == (int)RECORD_LOSS_SYSCALLS &&
		       (int)LOSS_RETURNS == (int)RECORD_LOSS_RETURNS,
	       "the kernel's and the model's kinds of loss are one list");

static void emit_begin(struct stitcher *stitcher, uint32_t cpu)
{
	struct event event = { .kind = EVENT_GAP_BEGIN, .cpu = (uint16_t)cpu };

	emit(stitcher, &event);
}

static void emit_end(struct stitcher *stitcher, uint32_t cpu, uint64_t *lost)
{
	struct event event = { .kind = EVENT_GAP_END, .cpu = (uint16_t)cpu, .lost = lost };

	for (int kind = 0; kind < LOSS_KINDS; kind++) {
		lost[kind] += stitcher->unplaced_loss[kind];
		stitcher->unplaced_loss[kind] = 0;
		stitcher->totals.lost[kind] += lost[kind];
	}
	emit(stitcher, &event);
}

/* Both the kernel and the collector may report the same beginning. */
void gaps__begin(struct stitcher *stitcher, uint32_t cpu)
{
	struct cpu *state = &stitcher->cpus[cpu];

	if (state->in_gap)
		return;
	cpus__lose_track(stitcher, cpu);
	emit_begin(stitcher, cpu);
	state->in_gap = true;
	state->gap_start = stitcher->now;
}

void gaps__end(struct stitcher *stitcher, uint32_t cpu, const struct record_gap_end *record)
{
	struct cpu *state = &stitcher->cpus[cpu];
	uint64_t lost[LOSS_KINDS], total = 0;

	for (int kind = 0; kind < LOSS_KINDS; kind++) {
		lost[kind] = MAX(record->lost[kind], state->lost[kind]) - state->lost[kind];
		state->lost[kind] += lost[kind];
		total += lost[kind];
	}
	if (!state->in_gap && !total)
		return;
	gaps__begin(stitcher, cpu);
	marks__cut(stitcher, &record->lost_marks, state->gap_start);
	emit_end(stitcher, cpu, lost);
	state->in_gap = false;
	stitcher->gaps[stitcher->gap_count++ % REMEMBERED_GAPS] =
		(struct gap){ state->gap_start, stitcher->now };
}

void gaps__report_unplaced(struct stitcher *stitcher)
{
	uint64_t lost[LOSS_KINDS] = { 0 };

	/* A gap that is open will take these along when it ends. */
	if (stitcher->cpus[0].in_gap || memcmp(lost, stitcher->unplaced_loss, sizeof(lost)) == 0)
		return;
	emit_begin(stitcher, 0);
	emit_end(stitcher, 0, lost);
}

void gaps__report_omissions(struct stitcher *stitcher)
{
	for (int kind = 0; kind < OMISSION_KINDS; kind++) {
		uint64_t total = stitcher->totals.omitted[kind];
		struct event event = {
			.kind = EVENT_OMISSION,
			.omission = { total - stitcher->reported_omissions[kind], (uint8_t)kind },
		};

		if (event.omission.count)
			emit(stitcher, &event);
		stitcher->reported_omissions[kind] = total;
	}
}

uint64_t gaps__trusted_until(const struct stitcher *stitcher, const struct thread *thread)
{
	uint64_t remembered = MIN(stitcher->gap_count, REMEMBERED_GAPS);
	uint64_t until = stitcher->record_ts, relevant = 0;

	for (uint64_t i = 0; i < remembered; i++) {
		if (stitcher->gaps[i].end > thread->last_seen) {
			until = MIN(until, stitcher->gaps[i].start);
			relevant++;
		}
	}
	for (uint32_t cpu = 0; cpu < stitcher->config.cpu_count; cpu++)
		if (stitcher->cpus[cpu].in_gap)
			until = MIN(until, stitcher->cpus[cpu].gap_start);
	/* The first gap since it was seen may be one that is forgotten. */
	return relevant == REMEMBERED_GAPS ? thread->last_seen : MAX(until, thread->last_seen);
}
