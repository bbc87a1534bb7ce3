#include <math.h>
#include <string.h>

#include "analysis/analysis.h"
#include "analysis/change.h"
#include "base/clock.h"
#include "base/util.h"
#include "fake_kernel.h"
#include "report/headline.h"
#include "unit.h"

static struct split sum_of_threads(const struct report *report)
{
	struct split sum = { 0 };
	struct thread_row row;

	for (uint64_t i = 0; i < report->threads.count; i++) {
		assert_int_equal(row_file__get(&report->threads, i, &row), 0);
		assert_true(split__total(&row.time) <= report->whole.sum.duration_ns);
		split__add(&sum, &row.time);
	}
	return sum;
}

static void assert_shares_are_the_waits(const struct report *report)
{
	const struct split *time = &report->whole.sum.time;
	uint64_t idle_ns = 0, throttled_ns = 0;

	vector__for_each (&report->waits.rows, row) {
		idle_ns += (*row)->is_idle ? (*row)->durations.total : 0;
		if ((*row)->resource->kind == RESOURCE_QUOTA)
			throttled_ns += (*row)->durations.total;
	}
	assert_true(report->only_phase || (idle_ns && throttled_ns));
	assert_int_equal(idle_ns, time->share_ns[SHARE_IDLE]);
	assert_int_equal(idle_ns, split__share(time, SHARE_IDLE));
	assert_int_equal(throttled_ns, time->share_ns[SHARE_THROTTLED]);
}

/* The total is kept apart from the threads' own, so their agreeing checks both. */
static void the_parts_add_up_on_a_random_machine(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 60; seed++) {
		struct trace_header header = { .start_ns = FAKE_START_TS };
		struct names *names = names__create();
		AUTO_STATE tasks = state__create(1);
		struct analyser *analysis =
			analyser__create(&header, tasks, names, seed & 2 ? "a" : NULL);
		struct fake_truth truth = fake_kernel__run(
			&(struct fake_options){ .seed = seed, .steps = 20000, .lossy = seed & 1 },
			names, state__sink(tasks, analyser__sink(analysis)));
		struct report *report;
		struct split threads;
		uint64_t calls = 0;

		assert_int_equal(analyser__finish(analysis, &report), 0);
		threads = sum_of_threads(report);
		assert_true(threads.ns[PART_RUNNING] > 0 && threads.ns[PART_INPUT] > 0);
		assert_memory_equal(&threads, &report->whole.sum.time, sizeof(threads));
		assert_shares_are_the_waits(report);
		for (size_t i = 0; i < report__count(report, TALLY_SPANS); i++)
			assert_int_equal(split__total(&report__tally(report, TALLY_SPANS, i)->time),
					 report__tally(report, TALLY_SPANS, i)->durations.total);
		for (size_t i = 0; i < report__count(report, TALLY_SYSCALLS); i++)
			calls += report__tally(report, TALLY_SYSCALLS, i)->count;
		assert_true(seed & 2 ? calls <= truth.syscalls
				     : calls + report__lost(report, LOSS_SYSCALLS) ==
					       truth.syscalls);
		report__destroy(report);
	}
}

static void percentiles_are_within_one_percent(void **state)
{
	CLEANUP(histogram__free) struct histogram histogram = { 0 };

	(void)state;
	for (uint64_t i = 1; i <= 100000; i++)
		histogram__add(&histogram, i * 1000);
	assert_in_range(histogram__percentile(&histogram, 50), 49500000, 50500000);
	assert_in_range(histogram__percentile(&histogram, 99), 98010000, 99990000);
	histogram__add(&histogram, UINT64_MAX);
	assert_int_equal(histogram__percentile(&histogram, 100), UINT64_MAX);
}

static void percentiles_hold_at_every_count(void **state)
{
	CLEANUP(histogram__free) struct histogram histogram = { 0 };

	(void)state;
	for (uint64_t count = 1; count <= 1100; count++) {
		uint64_t median = (count + 1) / 2 * 1000;

		assert_int_equal(histogram__add(&histogram, count * 1000), 0);
		assert_in_range(histogram__percentile(&histogram, 50), median - median / 100,
				median + median / 100);
	}
}

static void an_hour_of_readings_keeps_its_rates(void **state)
{
	CLEANUP(series__free) struct series series = { 0 };
	struct gauge gauges[MAX_GAUGES];
	struct device_series *device;
	struct metrics point;

	(void)state;
	for (uint64_t ts = 0; ts < 3600 * NS_PER_S; ts += 100 * NS_PER_MS)
		series__add(
			&series,
			&(struct metrics){
				ts, ts + 100 * NS_PER_MS, METRICS_NETWORK, false, "lo", { 500 } });
	assert_int_equal(series.devices.count, 1);
	idmap__for_each (&series.devices, device) {
		assert_true(series__point(device, 100, &point));
		metrics__gauges(&point, gauges);
		assert_true(fabs(gauges[0].value - 5000) < 1);
	}
}

static const struct name whole = { .text = WHOLE_RECORDING };

/* For a report made by hand, of which only the whole recording's row is filled in. */
static void add_run(struct comparison *comparison, enum side side, struct report *report)
{
	report->whole.added_up_ns = report->whole.sum.duration_ns;
	assert_int_equal(comparison__add(comparison, side, report), 0);
}

/*
 * Each run is one thread that runs for 500 and waits in `part` for the rest, and one that sleeps.
 */
static struct change judge(const uint64_t *base, const uint64_t *later, size_t runs, enum part part)
{
	CLEANUP(comparison__free) struct comparison comparison = { 0 };
	static struct report report;

	for (size_t i = 0; i < 2 * runs; i++) {
		uint64_t ns = i < runs ? base[i] : later[i - runs];

		report.whole.sum = (struct phase_row){
			.name = &whole,
			.duration_ns = ns,
			.time.ns = { [PART_RUNNING] = 500, [PART_SLEEP] = ns }
		};
		report.whole.sum.time.ns[part] += ns - 500;
		add_run(&comparison, i < runs ? SIDE_BASE : SIDE_NEW, &report);
	}
	return change__of(comparison__subject(&comparison, 0));
}

static void a_wait_that_outgrows_the_work_is_named_beside_it(void **state)
{
	CLEANUP(comparison__free) struct comparison comparison = { 0 };
	static struct report base = { .whole.sum = { .name = &whole,
						     .duration_ns = 900,
						     .time.ns = { [PART_RUNNING] = 1500,
								  [PART_OUTPUT] = 20,
								  [PART_LOCK] = 4200 } } },
			     synced = { .whole.sum = { .name = &whole,
						       .duration_ns = 1500,
						       .time.ns = { [PART_RUNNING] = 2000,
								    [PART_OUTPUT] = 500,
								    [PART_LOCK] = 7700 } } };

	(void)state;
	add_run(&comparison, SIDE_BASE, &base);
	add_run(&comparison, SIDE_NEW, &synced);
	assert_int_equal(change__of(comparison__subject(&comparison, 0)).cause, PART_RUNNING);
	assert_int_equal(change__of(comparison__subject(&comparison, 0)).second_cause, PART_OUTPUT);
}

static void a_change_is_real_only_beyond_the_spread(void **state)
{
	static const uint64_t steady[] = { 1000, 1010, 990, 1005, 995 },
			      slower[] = { 1200, 1210, 1190, 1205, 1195 },
			      outlier[] = { 1000, 1010, 990, 1005, 3000 },
			      noisy[] = { 900, 1500, 1200, 1000, 1400 };

	(void)state;
	assert_int_equal(judge(steady, slower, 5, PART_LOCK).wall.verdict, VERDICT_SLOWER);
	assert_int_equal(judge(slower, steady, 5, PART_LOCK).wall.verdict, VERDICT_FASTER);
	assert_int_equal(judge(outlier, slower, 5, PART_LOCK).wall.verdict, VERDICT_SLOWER);
	assert_int_equal(judge(steady, outlier, 5, PART_LOCK).wall.verdict, VERDICT_NO_CHANGE);
	assert_int_equal(judge(steady, noisy, 5, PART_LOCK).wall.verdict, VERDICT_NO_CHANGE);
	assert_int_equal(judge(steady, slower, 1, PART_LOCK).wall.verdict, VERDICT_NOISE_UNKNOWN);
	for (enum part part = PART_RUNNING; part < PART_CHILD; part++)
		assert_int_equal(judge(steady, slower, 5, part).cause, part);
}

struct judged {
	struct change change;
	char headline[512];
};

/* Five runs a side of one thread. Times are in milliseconds, and what it does not run it sleeps. */
static struct judged judge_cpu(const double wall[SIDES][5], const double cpu[SIDES], bool has_sched)
{
	CLEANUP(comparison__free) struct comparison comparison = { 0 };
	struct judged judged = { 0 };
	FILE *out = fmemopen(judged.headline, sizeof(judged.headline) - 1, "w");
	static struct report report;

	for (int i = 0; i < SIDES * 5; i++) {
		uint64_t ns = (uint64_t)(wall[i / 5][i % 5] * NS_PER_MS);
		uint64_t running = (uint64_t)(cpu[i / 5] * NS_PER_MS);

		report.has_sched = has_sched;
		report.whole.sum = (struct phase_row){
			.name = &whole,
			.duration_ns = ns,
			.time.ns = { [PART_RUNNING] = running, [PART_SLEEP] = ns - running }
		};
		add_run(&comparison, i / 5, &report);
	}
	judged.change = change__of(comparison__subject(&comparison, 0));
	headline__print(out, &comparison);
	fclose(out);
	return judged;
}

static void steady_cpu_time_shows_through_noisy_wall_time(void **state)
{
	static const double wall[SIDES][5] = { { 200, 250, 300, 350, 400 },
					       { 228, 278, 328, 378, 428 } };
	struct judged judged = judge_cpu(wall, (double[]){ 200, 228 }, true);

	(void)state;
	assert_int_equal(judged.change.wall.verdict, VERDICT_NO_CHANGE);
	assert_int_equal(judged.change.cpu.verdict, VERDICT_SLOWER);
	assert_false(change__exceeds(&judged.change, 5));
	assert_string_equal(
		judged.headline,
		"(whole recording) uses 14.0% more CPU time. The runs are too noisy to "
		"show a change of less than 105% in the wall time of (whole recording), "
		"whose median moved by +9.3%.");
	judged = judge_cpu(wall, (double[]){ 200, 228 }, false);
	assert_int_equal(judged.change.cpu.verdict, VERDICT_UNMEASURED);
}

static void a_sleeper_s_microseconds_are_no_change(void **state)
{
	static const double wall[SIDES][5] = { { 99, 100, 100, 100, 101 },
					       { 99, 100, 100, 100, 101 } };

	(void)state;
	assert_string_equal(judge_cpu(wall, (double[]){ 0.02, 0.05 }, true).headline,
			    "Nothing changed beyond the noise. A change of 2% in wall time would "
			    "have shown.");
	assert_string_equal(judge_cpu(wall, (double[]){ 0, 30 }, true).headline,
			    "(whole recording) uses 30.0 ms more CPU time.");
}

/* The second set falls into two clusters, so its spread is small and its pairs disagree. */
static void the_smallest_change_that_is_promised_does_show(void **state)
{
	static const double sets[][5] = { { 900, 1500, 1200, 1000, 1400 },
					  { 1000, 1001, 1002, 2000, 2001 } };
	static const double cpu[SIDES] = { 1, 1 };

	(void)state;
	for (size_t set = 0; set < ARRAY_SIZE(sets); set++) {
		double wall[SIDES][5], least;
		struct finding same;

		memcpy(wall[SIDE_BASE], sets[set], sizeof(sets[set]));
		memcpy(wall[SIDE_NEW], sets[set], sizeof(sets[set]));
		same = judge_cpu(wall, cpu, true).change.wall;
		least = same.sides[SIDE_BASE].median_ns / NS_PER_MS * same.detectable_percent / 100;
		assert_true(same.is_too_noisy);
		for (int i = 0; i < 5; i++)
			wall[SIDE_NEW][i] = sets[set][i] + least * 1.001;
		assert_int_equal(judge_cpu(wall, cpu, true).change.wall.verdict, VERDICT_SLOWER);
		for (int i = 0; i < 5; i++)
			wall[SIDE_NEW][i] = sets[set][i] + least * 0.98;
		assert_int_equal(judge_cpu(wall, cpu, true).change.wall.verdict, VERDICT_NO_CHANGE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_parts_add_up_on_a_random_machine),
		cmocka_unit_test(percentiles_are_within_one_percent),
		cmocka_unit_test(percentiles_hold_at_every_count),
		cmocka_unit_test(steady_cpu_time_shows_through_noisy_wall_time),
		cmocka_unit_test(a_sleeper_s_microseconds_are_no_change),
		cmocka_unit_test(the_smallest_change_that_is_promised_does_show),
		cmocka_unit_test(an_hour_of_readings_keeps_its_rates),
		cmocka_unit_test(a_change_is_real_only_beyond_the_spread),
		cmocka_unit_test(a_wait_that_outgrows_the_work_is_named_beside_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
