#include "live/capture/collector.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "live/capture/drain.h"
#include "live/capture/kernel_clock.h"
#include "live/capture/left_spans.h"
#include "live/capture/meter.h"
#include "live/capture/surveys.h"

#define OPEN_CALL_NS NS_PER_S
#define OPEN_CALLS_PERIOD_NS (200 * NS_PER_MS)
#define CLOCKS_PERIOD_NS (10 * NS_PER_S)
#define UNSEEN_PERIOD_NS (200 * NS_PER_MS)
/* A census is wanted most when the collector is behind, so it gets a small share of the time. */
#define CENSUS_REST_FACTOR 20
#define MIN_CENSUS_REST_NS (100 * NS_PER_MS)

/* The merger's streams, after the two of each CPU. */
enum {
	SURVEY_STREAM,
	MAPPING_STREAM,
	METRICS_STREAM,
	LEFT_SPAN_STREAM,
	EXTRA_STREAMS
};

struct collector {
	struct collector_config config;
	int64_t clock_offset_ns;
	uint64_t open_call_ns;
	struct merger *merger;
	struct stitcher *stitcher;
	struct drain *drain;
	struct resolver *resolver;
	struct meter *meter;
	struct left_spans *left_spans; /* or NULL */
	uint64_t watch_list_due;
	uint64_t spans_reported_until;
	struct buffer surveyed;
	uint64_t census_allowed_at, open_calls_due, clocks_due, unseen_due;
	struct unseen_counts unseen;
	struct record_gap_end *final_losses;

	pthread_t thread;
	bool running;
	atomic_bool stopping;
	int error;
	pthread_mutex_t totals_lock;
	struct stitcher_totals totals;
};

static uint64_t now_of(const struct collector *collector)
{
	return kernel_clock__now(collector->clock_offset_ns);
}

/* Surveys come after every ring's watermark, so their stream never holds the merger back. */
static int deliver_surveys(struct collector *collector)
{
	int error =
		merger__deliver(collector->merger, 2 * collector->config.cpu_count + SURVEY_STREAM,
				collector->surveyed.data, collector->surveyed.size, UINT64_MAX);

	buffer__free(&collector->surveyed);
	return error;
}

/*
 * Every mapping up to the rings' watermark is in perf's rings by now, so they are fetched between
 * learning that time and merging up to it.
 */
static int fetch_mappings(struct collector *collector)
{
	CLEANUP(buffer__free) struct buffer frames = { 0 };
	struct sampling *sampling = collector->config.sampling;
	int error = sampling ? sampling__read_mappings(sampling, &frames) : 0;

	if (sampling && !error)
		error = sampling__follow_cpus(sampling);
	return error ? error
		     : merger__deliver(collector->merger,
				       2 * collector->config.cpu_count + MAPPING_STREAM,
				       frames.data, frames.size, UINT64_MAX);
}

/* Likewise for the spans of every thread that has exited by then, which must precede its exit. */
static int fetch_left_spans(struct collector *collector)
{
	CLEANUP(buffer__free) struct buffer frames = { 0 };
	int error = collector->left_spans ? left_spans__sweep(collector->left_spans, &frames) : 0;

	return error ? error
		     : merger__deliver(collector->merger,
				       2 * collector->config.cpu_count + LEFT_SPAN_STREAM,
				       frames.data, frames.size, UINT64_MAX);
}

static int take_blocked_stacks(struct collector *collector)
{
	const struct capture_config *capture = collector->config.capture;

	return capture->stacks && capture->sched
		       ? survey__blocked_stacks(collector->config.programs, &collector->surveyed)
		       : 0;
}

static int take_census(struct collector *collector)
{
	uint64_t start = now_of(collector), end;
	int error = survey__census(collector->config.programs,
				   collector->config.capture->record_text, &collector->surveyed);

	end = now_of(collector);
	collector->census_allowed_at =
		end + MAX((end - start) * CENSUS_REST_FACTOR, MIN_CENSUS_REST_NS);
	return error;
}

static int report_unseen(struct collector *collector)
{
	struct unseen_counts before = collector->unseen;
	struct unseen_counts now = programs__count_unseen(collector->config.programs);
	int error = 0;

	collector->unseen = now;
	for (int kind = 0; kind < OMISSION_KINDS; kind++)
		stitcher__add_omission(collector->stitcher, kind,
				       now.omitted[kind] - before.omitted[kind]);
	for (int kind = 0; kind < LOSS_KINDS && !error; kind++)
		if (now.lost[kind] > before.lost[kind])
			error = stitcher__add_loss(collector->stitcher, kind,
						   now.lost[kind] - before.lost[kind]);
	if (now.omitted[OMITTED_SKIPPED_HOOKS] && !before.omitted[OMITTED_SKIPPED_HOOKS] &&
	    programs__hook_way(collector->config.programs) == HOOKS_RAW_AT_RISK)
		log__warn("%s", hooks__risk_advice);
	return error;
}

static bool is_due(uint64_t *due, uint64_t now, uint64_t period)
{
	if (now < *due)
		return false;
	*due = now + period;
	return true;
}

/* With -a the targets are the node, whose own figures say the same. */
static void update_watch_list(struct collector *collector, uint64_t now)
{
	struct buffer processes = { 0 };

	if (collector->config.capture->target == TARGET_NODE || now < collector->watch_list_due ||
	    !proc_numbers_as_we_do())
		return;
	stitcher__list_processes(collector->stitcher, &processes);
	/* COMMAND is not traced until its exec, and may have done much before the next round. */
	if (!processes.size && collector->config.capture->target == TARGET_COMMAND)
		buffer__append(
			&processes,
			&(struct watched_process){ collector->config.capture->pids[0], false },
			sizeof(struct watched_process));
	if (processes.size)
		collector->watch_list_due = now + collector->config.capture->interval_ns / 2;
	meter__watch(collector->meter, &processes);
}

static int run_due_surveys(struct collector *collector)
{
	uint64_t now = now_of(collector);
	int error = 0;

	update_watch_list(collector, now);
	if (is_due(&collector->clocks_due, now, CLOCKS_PERIOD_NS))
		error = survey__clocks(collector->clock_offset_ns, &collector->surveyed);
	if (!error && now >= collector->census_allowed_at &&
	    stitcher__take_census_wish(collector->stitcher))
		error = take_census(collector);
	if (!error && collector->open_call_ns &&
	    is_due(&collector->open_calls_due, now, OPEN_CALLS_PERIOD_NS))
		error = survey__open_calls(collector->config.programs, collector->open_call_ns,
					   &collector->spans_reported_until, &collector->surveyed);
	if (!error && is_due(&collector->unseen_due, now, UNSEEN_PERIOD_NS))
		error = report_unseen(collector);
	return error ? error : deliver_surveys(collector);
}

/* Returns whether any ring has ever lost a record. */
static bool read_final_losses(struct collector *collector)
{
	const volatile struct cpu_state *states = programs__cpu_states(collector->config.programs);
	bool any = false;

	for (uint32_t cpu = 0; cpu < collector->config.cpu_count; cpu++) {
		collector->final_losses[cpu].lost_marks = states[cpu].lost_marks;
		for (int kind = 0; kind < RECORD_LOSS_KINDS; kind++) {
			collector->final_losses[cpu].lost[kind] = states[cpu].lost[kind];
			any |= states[cpu].lost[kind] != 0;
		}
	}
	return any;
}

static int run_last_surveys(struct collector *collector, uint64_t *end_ts)
{
	uint64_t min_duration_ns = collector->config.capture->min_duration_ns;
	int error = 0;

	meter__destroy(collector->meter);
	collector->meter = NULL;
	/* The stitcher may not yet have come to the loss or the arrival that would ask for it. */
	if (read_final_losses(collector) || collector->config.capture->target == TARGET_CGROUP)
		error = take_census(collector);
	if (!error)
		error = take_blocked_stacks(collector);
	if (!error && min_duration_ns)
		error = survey__open_calls(collector->config.programs, min_duration_ns,
					   &collector->spans_reported_until, &collector->surveyed);
	if (!error)
		error = survey__clocks(collector->clock_offset_ns, &collector->surveyed);
	*end_ts = now_of(collector);
	read_final_losses(collector);
	drain__hurry(collector->drain);
	return error ? error : deliver_surveys(collector);
}

static int stitch_record(void *context, uint32_t stream, const struct record *record, size_t size)
{
	struct collector *collector = context;
	uint32_t cpus = collector->config.cpu_count;

	return stitcher__record(collector->stitcher,
				stream < cpus	    ? stream
				: stream < 2 * cpus ? stream - cpus
						    : NO_CPU,
				record, size);
}

static void publish_totals(struct collector *collector)
{
	pthread_mutex_lock(&collector->totals_lock);
	collector->totals = *stitcher__totals(collector->stitcher);
	pthread_mutex_unlock(&collector->totals_lock);
}

static int stitch_until(struct collector *collector, uint64_t until)
{
	int more;

	merger__take_deliveries(collector->merger);
	do {
		uint64_t reached = until;
		int error;

		more = merger__run(collector->merger, &reached, RECORDS_PER_WATERMARK,
				   stitch_record, collector);
		error = more < 0 ? more : stitcher__advance(collector->stitcher, reached);
		publish_totals(collector);
		if (error)
			return error;
	} while (more);
	return drain__error(collector->drain);
}

/* A gap that is still open has no record to close it. */
static int finish(struct collector *collector, uint64_t end_ts)
{
	int error = 0;

	for (uint32_t cpu = 0; cpu < collector->config.cpu_count && !error; cpu++) {
		struct record_gap_end *gap = &collector->final_losses[cpu];

		gap->head = (struct record){ .type = RECORD_GAP_END, .ts = end_ts };
		error = stitcher__record(collector->stitcher, cpu, &gap->head, sizeof(*gap));
	}
	if (!error)
		error = report_unseen(collector);
	if (!error)
		error = stitcher__finish(collector->stitcher, end_ts);
	publish_totals(collector);
	return error;
}

static void *run(void *argument)
{
	struct collector *collector = argument;
	uint64_t end_ts = UINT64_MAX, complete = 0;
	int error = 0;

	while (!error && complete < end_ts) {
		complete = merger__wait(collector->merger);
		error = fetch_mappings(collector);
		if (!error)
			error = fetch_left_spans(collector);
		if (!error)
			error = stitch_until(collector, MIN(complete, end_ts));
		if (!error && end_ts == UINT64_MAX)
			error = collector->stopping ? run_last_surveys(collector, &end_ts)
						    : run_due_surveys(collector);
	}
	collector->error = error ? error : finish(collector, end_ts);
	if (collector->error)
		eventfd_write(collector->config.failure_fd, 1);
	return NULL;
}

static int create_stages(struct collector *collector)
{
	const struct collector_config *config = &collector->config;
	const struct capture_config *capture = config->capture;
	struct stitcher_config stitching = {
		.cpu_count = config->cpu_count,
		.sched = capture->sched,
		.whole_node = capture->target == TARGET_NODE,
		.census_on_arrival = capture->target == TARGET_CGROUP,
		.syscalls = &capture->syscalls,
		.open_call_ns = collector->open_call_ns,
		.clock_offset_ns = collector->clock_offset_ns,
		.start_ts = config->start_ns - (uint64_t)collector->clock_offset_ns,
		.probes = BUFFER_ITEMS(&capture->probes.probes, struct probe_info),
		.probe_count = (uint32_t)probe_plan__count(&capture->probes),
		.resolver = collector->resolver,
		.sample_period_ns = capture->sample_period_ns,
		.long_block_ns = capture->stacks ? capture->long_block_ns : 0,
		.names = config->names,
		.sink = config->sink,
	};

	collector->stitcher = stitcher__create(&stitching);
	collector->merger = merger__create(2 * config->cpu_count + EXTRA_STREAMS, BACKLOG_BYTES);
	collector->final_losses = calloc(config->cpu_count, sizeof(*collector->final_losses));
	if (!collector->stitcher || !collector->merger || !collector->final_losses)
		return log__out_of_memory();
	return drain__start(
		&(struct drain_config){ .rings = config->rings,
					.cpu_states = programs__cpu_states(config->programs),
					.slots = programs__slots(config->programs),
					.slot_count = programs__slot_count(config->programs),
					.cpu_count = config->cpu_count,
					.clock_offset_ns = collector->clock_offset_ns,
					.merger = collector->merger },
		&collector->drain);
}

static int begin(struct collector *collector)
{
	const struct collector_config *config = &collector->config;
	/* Before recording, a census lists nothing, and only learns the clock's offset. */
	int error = survey__census(config->programs, false, &collector->surveyed);

	buffer__free(&collector->surveyed);
	collector->clock_offset_ns = programs__clock_offset(config->programs);
	if (config->capture->min_duration_ns)
		collector->open_call_ns = MAX(config->capture->min_duration_ns, OPEN_CALL_NS);
	if (!error && config->capture->min_duration_ns && config->capture->probes.sites.size)
		error = left_spans__create(config->programs, config->capture->min_duration_ns,
					   &collector->left_spans);
	if (!error && config->capture->stacks)
		error = resolver__create(config->capture->stacks == STACKS_DWARF,
					 !config->capture->record_text, &collector->resolver);
	if (!error)
		error = create_stages(collector);
	if (!error)
		error = fetch_mappings(collector);
	if (!error)
		error = fetch_left_spans(collector);
	if (!error)
		error = meter__start(
			&(struct meter_config){
				config->capture->interval_ns, collector->clock_offset_ns,
				programs__phase_alerts_fd(config->programs), collector->merger,
				2 * config->cpu_count + METRICS_STREAM },
			&collector->meter);
	if (!error)
		error = run_due_surveys(collector);
	if (error)
		return error;
	programs__set_recording(config->programs, true);
	error = take_census(collector);
	if (!error)
		error = take_blocked_stacks(collector);
	if (!error && config->capture->sched && config->capture->target == TARGET_NODE)
		error = survey__cpu_frequencies(config->cpu_count, collector->clock_offset_ns,
						&collector->surveyed);
	if (!error)
		error = deliver_surveys(collector);
	return error ? error : thread__start("weft-stitch", run, collector, &collector->thread);
}

int collector__start(const struct collector_config *config, struct collector **started)
{
	struct collector *collector = calloc(1, sizeof(*collector));
	int error;

	if (!collector)
		return log__out_of_memory();
	collector->config = *config;
	pthread_mutex_init(&collector->totals_lock, NULL);
	error = begin(collector);
	if (error) {
		collector__destroy(collector);
		return error;
	}
	collector->running = true;
	*started = collector;
	return 0;
}

int collector__stop(struct collector *collector)
{
	if (collector->running) {
		collector->stopping = true;
		merger__wake(collector->merger);
		pthread_join(collector->thread, NULL);
		collector->running = false;
	}
	programs__set_recording(collector->config.programs, false);
	drain__destroy(collector->drain);
	collector->drain = NULL;
	return collector->error;
}

struct stitcher_totals collector__totals(struct collector *collector)
{
	struct stitcher_totals totals;

	pthread_mutex_lock(&collector->totals_lock);
	totals = collector->totals;
	pthread_mutex_unlock(&collector->totals_lock);
	return totals;
}

void collector__destroy(struct collector *collector)
{
	if (!collector)
		return;
	collector__stop(collector);
	meter__destroy(collector->meter);
	left_spans__destroy(collector->left_spans);
	merger__destroy(collector->merger);
	stitcher__destroy(collector->stitcher);
	resolver__destroy(collector->resolver);
	buffer__free(&collector->surveyed);
	free(collector->final_losses);
	free(collector);
}
