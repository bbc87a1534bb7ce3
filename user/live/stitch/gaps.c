#include "live/stitch/gaps.h"

#include <string.h>

#include "base/util.h"
#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/open_marks.h"
#include "live/stitch/sources.h"
#include "live/stitch/spans.h"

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

static void lose_track(struct stitcher *stitcher, uint32_t cpu)
{
	struct cpu *this_cpu = &stitcher->cpus[cpu];

	sources__lose_track(stitcher, cpu);
	if (this_cpu->current)
		spans__abandon(stitcher, this_cpu->current, UNFINISHED_LOST);
	if (stitcher->config.sched)
		cpus__emit_switch(stitcher, cpu, (struct blocking){ .state = STATE_UNKNOWN }, NULL,
				  VACANT_LOST);
	this_cpu->current_known = false;
}

/* Both the kernel and the collector may report the same beginning. */
void gaps__begin(struct stitcher *stitcher, uint32_t cpu)
{
	struct cpu *this_cpu = &stitcher->cpus[cpu];

	if (this_cpu->in_gap)
		return;
	lose_track(stitcher, cpu);
	emit_begin(stitcher, cpu);
	this_cpu->in_gap = true;
	this_cpu->gap_start = stitcher->now;
}

void gaps__end(struct stitcher *stitcher, uint32_t cpu, const struct record_gap_end *record)
{
	struct cpu *this_cpu = &stitcher->cpus[cpu];
	uint64_t lost[LOSS_KINDS], total = 0;

	for (int kind = 0; kind < LOSS_KINDS; kind++) {
		lost[kind] = MAX(record->lost[kind], this_cpu->lost[kind]) - this_cpu->lost[kind];
		this_cpu->lost[kind] += lost[kind];
		total += lost[kind];
	}
	if (!this_cpu->in_gap && !total)
		return;
	gaps__begin(stitcher, cpu);
	open_marks__cut(stitcher, &record->lost_marks, this_cpu->gap_start);
	emit_end(stitcher, cpu, lost);
	this_cpu->in_gap = false;
	stitcher->gaps[stitcher->gap_count++ % REMEMBERED_GAPS] =
		(struct gap){ this_cpu->gap_start, stitcher->now };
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
