/* What the report makes of phases, operations and omissions, from events with known times. */
#include <string.h>

#include "analyser_bench.h"
#include "analysis/change.h"
#include "base/clock.h"
#include "base/util.h"

#define START 1000

static struct bench start(void)
{
	return start_bench(&(struct trace_header){ .start_ns = START, .options = "" }, NULL);
}

static struct event slice(enum event_kind what, uint64_t ts, enum slice_kind kind, size_t lane)
{
	return (struct event){ ts, what, .tid = TID,
			       .slice = { .kind = kind, .lane = (uint16_t)lane } };
}

static void begin(struct bench *bench, uint64_t ts, enum slice_kind kind, size_t lane)
{
	struct event event = slice(EVENT_SLICE_BEGIN, ts, kind, lane);

	event.slice.name = names__intern(bench->names, "step");
	put(bench, event);
}

static void abandon(struct bench *bench, struct event end, uint64_t cut_ns)
{
	struct arg reason = arg__text(NAME_UNFINISHED, "events lost");

	end.slice.args = &reason;
	end.slice.arg_count = 1;
	end.slice.cut_ns = cut_ns;
	put(bench, end);
}

static struct listed_phase phase_at(const struct report *report, size_t index)
{
	struct listed_phase listed;

	assert_int_equal(row_file__get(&report->phases, index, &listed), 0);
	return listed;
}

static void what_lost_its_end_stops_at_the_gap(void **state)
{
	static const uint64_t lost[LOSS_KINDS] = { [LOSS_PROBES] = 2 };
	const struct metrics later = { 3000, 8000, METRICS_PAGING, .values = { 99 } };
	struct bench bench = start();
	struct report *report;
	struct phase_row phase;

	(void)state;
	begin(&bench, 2000, SLICE_PHASE, 1);
	begin(&bench, 2100, SLICE_FUNCTION, 0);
	put(&bench, (struct event){ 2500, .kind = EVENT_GAP_BEGIN });
	put(&bench, (struct event){ 8000, EVENT_METRICS, .metrics = &later });
	put(&bench, (struct event){ 9000, EVENT_GAP_END, .lost = lost });
	abandon(&bench, slice(EVENT_SLICE_END, 9001, SLICE_PHASE, 1), 2500);
	abandon(&bench, slice(EVENT_SLICE_END, 9002, 0, 0), 2500);
	report = finish(&bench);
	phase = phase_at(report, 0).row;
	assert_true(phase.is_unfinished && !phase.usage.is_measured);
	assert_int_equal(phase.duration_ns, 500);
	assert_int_equal(phase.time.ns[PART_RUNNING], 500);
	assert_int_equal(split__total(&phase.time), 500);
	assert_int_equal(report->phase_totals.items[0]->sum.duration_ns, 500);
	assert_int_equal(report__tally(report, TALLY_SPANS, 0)->durations.total, 400);
	assert_int_equal(split__total(&report__tally(report, TALLY_SPANS, 0)->time), 400);
	report__destroy(report);
}

static void an_unfinished_operation_is_in_no_percentile(void **state)
{
	struct bench bench = start();
	const struct tally *tally;
	struct report *report;

	(void)state;
	begin(&bench, 2000, SLICE_OPERATION, 1);
	put(&bench, slice(EVENT_SLICE_END, 2010, SLICE_OPERATION, 1));
	begin(&bench, 3000, SLICE_OPERATION, 1);
	abandon(&bench, slice(EVENT_SLICE_END, 9000, SLICE_OPERATION, 1), 0);
	report = finish(&bench);
	tally = report__tally(report, TALLY_OPERATIONS, 0);
	assert_int_equal(tally->count, 2);
	assert_int_equal(tally->unfinished, 1);
	assert_int_equal(tally->durations.total, 6010);
	assert_int_equal(histogram__percentile(&tally->durations, 99), 10);
	report__destroy(report);
}

static void an_omission_is_lost_only_if_events_are_missing(void **state)
{
	struct bench bench = start();
	struct report *report;

	(void)state;
	put(&bench, (struct event){ 2000, EVENT_OMISSION, .omission = { 5, OMITTED_RETIMED } });
	put(&bench, (struct event){ 2001, EVENT_OMISSION, .omission = { 70, OMITTED_DEEP_SPANS } });
	report = finish(&bench);
	assert_int_equal(report->omitted[OMITTED_RETIMED], 5);
	assert_int_equal(report__lost(report, LOSS_PROBES), 70);
	assert_int_equal(report->hosts->lost_events, 70);
	assert_int_equal(report__total_lost_in_gaps(report), 0);
	report__destroy(report);
}

/* Of 1,000 faults in 100 ms, those of a phase that ended `late_ms` before their reading. */
static uint64_t faults_of_phase_read_late(uint64_t late_ms, bool at_boundary)
{
	const uint64_t read_ns = START + 100 * NS_PER_MS;
	const struct metrics reading = { START, read_ns, METRICS_PAGING, .at_boundary = at_boundary,
					 .values = { 1000 } };
	struct bench bench = start();
	struct report *report;
	uint64_t faults;

	begin(&bench, START, SLICE_PHASE, 1);
	put(&bench, slice(EVENT_SLICE_END, read_ns - late_ms * NS_PER_MS, SLICE_PHASE, 1));
	put(&bench, (struct event){ read_ns, EVENT_METRICS, .metrics = &reading });
	report = finish(&bench);
	faults = phase_at(report, 0).row.usage.minor_faults;
	report__destroy(report);
	return faults;
}

static void a_reading_stands_for_its_boundary_unless_far_behind(void **state)
{
	(void)state;
	assert_int_equal(faults_of_phase_read_late(25, true), 1000);
	assert_int_equal(faults_of_phase_read_late(75, true), 250);
	assert_int_equal(faults_of_phase_read_late(25, false), 750);
}

/* Each rank begins 100 ns after the one before. The thread runs, and faults once a nanosecond. */
static struct report *report_of_ranks(size_t ranks, uint64_t each_ns)
{
	const struct metrics reading = { START, START + 10000, METRICS_PAGING,
					 .values = { 10000 } };
	struct bench bench = start();

	for (size_t rank = 0; rank < ranks; rank++)
		begin(&bench, 2000 + rank * 100, SLICE_PHASE, rank + 1);
	for (size_t rank = 0; rank < ranks; rank++)
		put(&bench,
		    slice(EVENT_SLICE_END, 2000 + rank * 100 + each_ns, SLICE_PHASE, rank + 1));
	put(&bench, (struct event){ reading.end_ns, EVENT_METRICS, .metrics = &reading });
	return finish(&bench);
}

static void a_names_total_counts_an_overlap_once(void **state)
{
	struct report *report = report_of_ranks(4, 2200);
	const struct phase_total *total = report->phase_totals.items[0];

	(void)state;
	assert_int_equal(total->count, 4);
	assert_int_equal(total->added_up_ns, 8800);
	assert_int_equal(total->sum.duration_ns, 2500);
	assert_int_equal(total->sum.time.ns[PART_RUNNING], 2500);
	assert_int_equal(total->sum.usage.minor_faults, 2500);
	report__destroy(report);
}

static void a_phase_keeps_its_readings_when_another_joins_it(void **state)
{
	struct metrics reading = { 2000, 3000, METRICS_PAGING, .values = { 7 } };
	struct bench bench = start();
	struct report *report;

	(void)state;
	for (size_t lane = 1; lane <= 3; lane++) {
		begin(&bench, reading.begin_ns, SLICE_PHASE, lane);
		put(&bench, (struct event){ reading.end_ns, EVENT_METRICS, .metrics = &reading });
		reading.begin_ns = reading.end_ns;
		reading.end_ns += 1000;
	}
	report = finish(&bench);
	assert_int_equal(phase_at(report, 0).row.usage.minor_faults, 21);
	assert_int_equal(phase_at(report, 1).row.usage.minor_faults, 14);
	assert_int_equal(report->phase_totals.items[0]->sum.usage.minor_faults, 21);
	report__destroy(report);
}

/* Of the phases, against those of `base`. It frees both reports, and has no subject. */
static struct change change_between(struct report *base, struct report *later)
{
	CLEANUP(comparison__free) struct comparison comparison = { 0 };
	struct change change;

	assert_int_equal(comparison__add(&comparison, SIDE_BASE, base), 0);
	assert_int_equal(comparison__add(&comparison, SIDE_NEW, later), 0);
	change = change__of(comparison__subject(&comparison, 1));
	change.subject = NULL;
	report__destroy(base);
	report__destroy(later);
	return change;
}

static void overlapping_phases_are_explained_by_the_clock(void **state)
{
	struct change slower = change_between(report_of_ranks(4, 1000), report_of_ranks(4, 2000));
	struct change wider = change_between(report_of_ranks(1, 3000), report_of_ranks(2, 2000));

	(void)state;
	assert_int_equal(slower.wall.delta_ns, 4000);
	assert_int_equal(slower.cpu.delta_ns, 1000);
	assert_int_equal(slower.cause, PART_RUNNING);
	assert_int_equal(wider.wall.delta_ns, 1000);
	assert_int_equal(wider.cause, PARTS);
}

#define STEPS 600
#define STEP_NS 100

struct truth {
	bool is_open;
	uint64_t faults, memory, sent[2];
};

/* The readings of the step that ends at `ts`, which every open phase spans. */
static void read_node(struct bench *bench, uint64_t ts, struct truth *phases, size_t count,
		      uint64_t *seed)
{
	uint64_t value = random_below(seed, 1000000);
	struct metrics readings[] = {
		{ ts - STEP_NS, ts, METRICS_PAGING, .values = { value } },
		{ ts - STEP_NS, ts, METRICS_MEMORY, .values = { value } },
		{ ts - STEP_NS, ts, METRICS_NETWORK, .device = "a", .values = { 0, value } },
		{ ts - STEP_NS, ts, METRICS_NETWORK, .device = "b", .values = { 0, 1 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(readings); i++)
		put(bench, (struct event){ ts, EVENT_METRICS, .metrics = &readings[i] });
	for (struct truth *phase = phases; phase < phases + count; phase++) {
		if (!phase->is_open)
			continue;
		phase->faults += value;
		phase->memory = MAX(phase->memory, value);
		phase->sent[0] += value;
		phase->sent[1]++;
	}
}

static void overlapping_phases_each_get_their_own_readings(void **state)
{
	struct truth phases[STEPS] = { 0 };
	struct bench bench = start();
	struct report *report;
	uint64_t seed = 1, faults = 0;

	(void)state;
	for (size_t step = 0; step < STEPS; step++) {
		uint64_t ts = START + step * STEP_NS;
		size_t ending = random_below(&seed, (uint32_t)step);

		if (phases[ending].is_open)
			put(&bench, slice(EVENT_SLICE_END, ts, SLICE_PHASE, ending + 1));
		phases[ending].is_open = false;
		begin(&bench, ts, SLICE_PHASE, step + 1);
		phases[step].is_open = true;
		read_node(&bench, ts + STEP_NS, phases, step + 1, &seed);
		faults += phases[step].faults;
	}
	report = finish(&bench);
	assert_int_equal(report->phase_totals.items[0]->sum.usage.minor_faults, faults);
	for (size_t i = 0; i < STEPS; i++) {
		struct listed_phase listed = phase_at(report, i);

		assert_int_equal(listed.row.usage.minor_faults, phases[i].faults);
		assert_int_equal(listed.row.usage.memory_used_bytes, phases[i].memory);
		assert_int_equal(listed.traffic.interfaces[0].tx_bytes, phases[i].sent[0]);
		assert_int_equal(listed.traffic.interfaces[1].tx_bytes, phases[i].sent[1]);
	}
	report__destroy(report);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_lost_its_end_stops_at_the_gap),
		cmocka_unit_test(an_unfinished_operation_is_in_no_percentile),
		cmocka_unit_test(an_omission_is_lost_only_if_events_are_missing),
		cmocka_unit_test(a_reading_stands_for_its_boundary_unless_far_behind),
		cmocka_unit_test(a_names_total_counts_an_overlap_once),
		cmocka_unit_test(a_phase_keeps_its_readings_when_another_joins_it),
		cmocka_unit_test(overlapping_phases_are_explained_by_the_clock),
		cmocka_unit_test(overlapping_phases_each_get_their_own_readings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
