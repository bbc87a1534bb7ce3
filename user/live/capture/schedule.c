#include "live/capture/schedule.h"

#include "base/log.h"
#include "base/util.h"
#include "live/capture/kernel_clock.h"
#include "live/capture/left_spans.h"
#include "live/capture/meter.h"
#include "live/capture/surveys.h"
#include "live/left_out.h"
#include "live/metrics/processes.h"

#define OPEN_CALLS_PERIOD_NS (200 * NS_PER_MS)
#define CLOCKS_PERIOD_NS (10 * NS_PER_S)
#define UNSEEN_PERIOD_NS (200 * NS_PER_MS)
/* Gaps ask for a census just when the collector is behind, so its share of the time is limited. */
#define CENSUS_REST_FACTOR 20
#define MIN_CENSUS_REST_NS (100 * NS_PER_MS)
/* Under --sched none, reading so many costs less than a hook on every switch of the node. */
#define MAX_UNFOLLOWED_PROCESSES 64

enum extra_stream {
	SURVEY_STREAM,
	MAPPING_STREAM,
	METRICS_STREAM,
	LEFT_SPAN_STREAM,
	EXTRA_STREAMS
};

struct schedule {
	struct surveyor surveyor;
	struct schedule_config config;
	struct interleaver *interleaver;
	struct stitcher *stitcher;
	struct meter *meter;
	struct left_spans *left_spans; /* or NULL */
	struct buffer surveyed;
	bool needs_census, follows_activity;
	uint64_t listed_task_changes;
	uint64_t census_allowed_at, titles_allowed_at;
	uint64_t watch_list_due, open_calls_due, clocks_due, unseen_due;
	struct reported_until reported_until;
	struct unseen_counts unseen;
	struct record_gap_end final_losses[]; /* by CPU */
};

static struct schedule *schedule_of(struct surveyor *surveyor)
{
	return (struct schedule *)surveyor;
}

static uint64_t now_of(const struct schedule *schedule)
{
	return kernel_clock__now(schedule->config.clock_offset_ns);
}

/* The streams after those of the CPUs, each of which has one for its ring and one for its slots. */
static uint32_t extra_stream(const struct schedule *schedule, enum extra_stream stream)
{
	return 2 * schedule->config.cpu_count + stream;
}

/* Surveys come after every ring's watermark, so their stream never holds the interleaver back. */
static int deliver_surveys(struct schedule *schedule)
{
	int error =
		interleaver__deliver(schedule->interleaver, extra_stream(schedule, SURVEY_STREAM),
				     schedule->surveyed.data, schedule->surveyed.size, UINT64_MAX);

	buffer__free(&schedule->surveyed);
	return error;
}

/*
 * Every mapping up to the rings' watermark is in perf's rings by now, so they are fetched between
 * learning that time and interleaving up to it.
 */
static int fetch_mappings(struct schedule *schedule)
{
	CLEANUP(buffer__free) struct buffer frames = { 0 };
	struct sampling *sampling = schedule->config.sampling;
	int error = sampling ? sampling__read_mappings(sampling, &frames) : 0;

	if (sampling && !error)
		error = sampling__follow_cpus(sampling);
	return error ? error
		     : interleaver__deliver(schedule->interleaver,
					    extra_stream(schedule, MAPPING_STREAM), frames.data,
					    frames.size, UINT64_MAX);
}

/* Likewise for the spans of every thread that has exited by then, which must precede its exit. */
static int fetch_left_spans(struct schedule *schedule)
{
	CLEANUP(buffer__free) struct buffer frames = { 0 };
	int error = schedule->left_spans ? left_spans__sweep(schedule->left_spans, &frames) : 0;

	return error ? error
		     : interleaver__deliver(schedule->interleaver,
					    extra_stream(schedule, LEFT_SPAN_STREAM), frames.data,
					    frames.size, UINT64_MAX);
}

static int take_blocked_stacks(struct schedule *schedule)
{
	const struct capture_config *capture = schedule->config.capture;

	return capture->stacks && capture->sched
		       ? survey__blocked_stacks(schedule->config.programs, !capture->only_lists,
						&schedule->surveyed)
		       : 0;
}

static int take_waits(struct schedule *schedule, bool only_locks)
{
	return schedule->config.capture->sched
		       ? survey__waits(schedule->config.programs, only_locks, &schedule->surveyed)
		       : 0;
}

static int take_census(struct schedule *schedule)
{
	uint64_t start = now_of(schedule), end;
	int error = survey__census(schedule->config.programs, schedule->config.capture->record_text,
				   &schedule->surveyed);

	schedule->needs_census = false;
	/* The stitcher has dropped the calls of any thread whose description was lost. */
	schedule->reported_until.calls = 0;
	end = now_of(schedule);
	schedule->census_allowed_at =
		end + MAX((end - start) * CENSUS_REST_FACTOR, MIN_CENSUS_REST_NS);
	return error;
}

/* Its share of the time is limited like that of a census, since a target may fork thousands. */
static int take_titles(struct schedule *schedule)
{
	uint64_t start = now_of(schedule), end;
	int error = survey__titles(schedule->stitcher, schedule->config.clock_offset_ns,
				   &schedule->surveyed);

	end = now_of(schedule);
	schedule->titles_allowed_at = end + (end - start) * CENSUS_REST_FACTOR;
	return error;
}

static int report_unseen(struct schedule *schedule)
{
	struct unseen_counts before = schedule->unseen;
	struct unseen_counts now = programs__count_unseen(schedule->config.programs);
	int error = 0;

	schedule->unseen = now;
	for (int kind = 0; kind < OMISSION_KINDS; kind++)
		stitcher__add_omission(schedule->stitcher, kind,
				       now.omitted[kind] - before.omitted[kind]);
	for (int kind = 0; kind < LOSS_KINDS && !error; kind++)
		error = stitcher__add_loss(schedule->stitcher, kind,
					   now.lost[kind] - MIN(before.lost[kind], now.lost[kind]));
	if (now.omitted[OMITTED_SKIPPED_HOOKS] && !before.omitted[OMITTED_SKIPPED_HOOKS] &&
	    programs__hook_way(schedule->config.programs) == HOOKS_RAW_AT_RISK)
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

static uint32_t kernel_pid_of(const struct schedule *schedule, uint32_t pid)
{
	const struct live_thread *leader = state__thread(schedule->config.state, 0, pid);

	return leader && schedule->follows_activity ? leader->info.kernel_tid : 0;
}

static void list_processes(const struct schedule *schedule, struct watch_list *processes)
{
	const struct live_process *process;

	TAILQ_FOREACH (process, &schedule->config.state->hosts[0].processes, link) {
		struct watched_process watched = {
			.pid = process->pid,
			.kernel_pid = kernel_pid_of(schedule, process->pid),
			.is_older_than_recording =
				process->info.start_ns < schedule->config.start_ns,
		};

		if (process->was_traced && !process->info.is_kernel)
			vector__append(processes, watched);
	}
}

/* The census finds whoever is on a CPU already. Without the hook, every process is read. */
static int follow_activity_of_many(struct schedule *schedule)
{
	if (schedule->follows_activity ||
	    schedule->config.state->hosts[0].processes_by_pid.count <= MAX_UNFOLLOWED_PROCESSES)
		return 0;
	schedule->follows_activity = programs__hook_unrecorded_switches(schedule->config.programs);
	return schedule->follows_activity ? take_census(schedule) : 0;
}

/* With -a the targets are the node, whose own figures say the same. */
static int update_watch_list(struct schedule *schedule, uint64_t now)
{
	const struct capture_config *capture = schedule->config.capture;
	uint64_t task_changes = schedule->config.state->hosts[0].task_changes;
	bool is_current = task_changes && task_changes == schedule->listed_task_changes;
	struct watch_list processes = { 0 };
	int error;

	if (capture->target == TARGET_NODE || now < schedule->watch_list_due || is_current ||
	    !proc_numbers_as_we_do())
		return 0;
	error = follow_activity_of_many(schedule);
	list_processes(schedule, &processes);
	/* COMMAND is not traced until its exec, and may have done much before the next round. */
	if (!processes.count && capture->target == TARGET_COMMAND)
		vector__append(&processes, (struct watched_process){ .pid = capture->pids[0] });
	if (processes.count)
		schedule->watch_list_due = now + capture->interval_ns / 2;
	schedule->listed_task_changes = task_changes;
	meter__watch(schedule->meter, &processes);
	return error;
}

static int run_due(struct surveyor *surveyor)
{
	struct schedule *schedule = schedule_of(surveyor);
	uint64_t now = now_of(schedule);
	int error = update_watch_list(schedule, now);

	if (!error && is_due(&schedule->clocks_due, now, CLOCKS_PERIOD_NS))
		error = survey__clocks(schedule->config.clock_offset_ns, &schedule->surveyed);
	if (!error && now >= schedule->census_allowed_at && schedule->needs_census)
		error = take_census(schedule);
	if (!error && now >= schedule->titles_allowed_at)
		error = take_titles(schedule);
	if (!error && schedule->config.open_call_ns &&
	    is_due(&schedule->open_calls_due, now, OPEN_CALLS_PERIOD_NS))
		error = survey__open_calls(schedule->config.programs, schedule->config.open_call_ns,
					   &schedule->reported_until, &schedule->surveyed);
	if (!error && is_due(&schedule->unseen_due, now, UNSEEN_PERIOD_NS))
		error = report_unseen(schedule);
	return error ? error : deliver_surveys(schedule);
}

/* Returns whether any ring has ever lost a record. */
static bool read_final_losses(struct schedule *schedule)
{
	const volatile struct cpu_state *cpu_states =
		programs__cpu_states(schedule->config.programs);
	bool any = false;

	for (uint32_t cpu = 0; cpu < schedule->config.cpu_count; cpu++) {
		schedule->final_losses[cpu].lost_marks = cpu_states[cpu].lost_marks;
		for (int kind = 0; kind < RECORD_LOSS_KINDS; kind++) {
			schedule->final_losses[cpu].lost[kind] = cpu_states[cpu].lost[kind];
			any |= cpu_states[cpu].lost[kind] != 0;
		}
	}
	return any;
}

static int run_last(struct surveyor *surveyor, uint64_t *end_ts)
{
	struct schedule *schedule = schedule_of(surveyor);
	uint64_t min_duration_ns = schedule->config.capture->min_duration_ns;
	int error = 0;

	meter__destroy(schedule->meter);
	schedule->meter = NULL;
	if (schedule->config.capture->only_lists) {
		*end_ts = now_of(schedule);
		return 0;
	}
	/* The loss or the arrival that calls for a census may not have been interleaved yet. */
	if (read_final_losses(schedule) || schedule->config.capture->target == TARGET_CGROUP)
		error = take_census(schedule);
	if (!error)
		error = take_titles(schedule);
	if (!error)
		error = take_waits(schedule, true);
	if (!error)
		error = take_blocked_stacks(schedule);
	if (!error && min_duration_ns)
		error = survey__open_calls(schedule->config.programs, min_duration_ns,
					   &schedule->reported_until, &schedule->surveyed);
	if (!error)
		error = survey__clocks(schedule->config.clock_offset_ns, &schedule->surveyed);
	*end_ts = now_of(schedule);
	read_final_losses(schedule);
	return error ? error : deliver_surveys(schedule);
}

static int catch_up(struct surveyor *surveyor)
{
	int error = fetch_mappings(schedule_of(surveyor));

	return error ? error : fetch_left_spans(schedule_of(surveyor));
}

/* A task that comes into a cgroup from outside has a command line that only a census can read. */
static bool is_arrival(const struct record_task *task)
{
	enum task_origin origin = task->head.small;

	return (task->head.flags & TASK_IS_TRACED) &&
	       (origin == TASK_FOUND || (origin == TASK_BORN && !task->creator_tid));
}

/* After a gap, only a census can tell which tasks are left. */
static void watch(struct surveyor *surveyor, const struct record *record)
{
	struct schedule *schedule = schedule_of(surveyor);

	if (record->type != RECORD_TASK)
		schedule->needs_census = true;
	else if (schedule->config.capture->target == TARGET_CGROUP)
		schedule->needs_census |= is_arrival((const struct record_task *)record);
}

/* A gap that is still open has no record to close it. */
static int end(struct surveyor *surveyor, uint64_t end_ts)
{
	struct schedule *schedule = schedule_of(surveyor);
	int error = 0;

	for (uint32_t cpu = 0; cpu < schedule->config.cpu_count && !error; cpu++) {
		struct record_gap_end *gap = &schedule->final_losses[cpu];

		gap->head = (struct record){ .type = RECORD_GAP_END, .ts = end_ts };
		error = stitcher__record(schedule->stitcher, cpu, &gap->head, sizeof(*gap));
	}
	for (int kind = 0; kind < OMISSION_KINDS; kind++)
		stitcher__add_omission(schedule->stitcher, kind, left_out__take(kind));
	if (!error)
		error = report_unseen(schedule);
	/* Naming the last stacks may take long, and the targets should not pay for that. */
	programs__set_recording(schedule->config.programs, false);
	return error;
}

static int prepare(struct schedule *schedule)
{
	const struct schedule_config *config = &schedule->config;
	const struct meter_config metering = {
		.interval_ns = config->capture->interval_ns,
		.clock_offset_ns = config->clock_offset_ns,
		.alerts_fd = programs__phase_alerts_fd(config->programs),
		.activity_board = programs__activity_board(config->programs),
		.cpu_count = config->cpu_count,
		.interleaver = schedule->interleaver,
		.stream = extra_stream(schedule, METRICS_STREAM),
	};
	int error = 0;

	if (config->capture->min_duration_ns && config->capture->probes.sites.count)
		error = left_spans__create(config->programs, config->capture->min_duration_ns,
					   &schedule->left_spans);
	if (!error)
		error = catch_up(&schedule->surveyor);
	if (!error)
		error = meter__start(&metering, &schedule->meter);
	return error ? error : run_due(&schedule->surveyor);
}

static int begin(struct surveyor *surveyor, struct interleaver *interleaver,
		 struct stitcher *stitcher)
{
	struct schedule *schedule = schedule_of(surveyor);
	const struct schedule_config *config = &schedule->config;
	int error;

	schedule->interleaver = interleaver;
	schedule->stitcher = stitcher;
	error = prepare(schedule);
	if (error)
		return error;
	programs__set_recording(config->programs, true);
	error = take_census(schedule);
	if (!error)
		error = take_waits(schedule, false);
	if (!error)
		error = take_blocked_stacks(schedule);
	if (!error)
		error = programs__survey_sources(config->programs);
	if (!error)
		error = survey__counters(config->capture, config->cpu_count,
					 config->clock_offset_ns, &schedule->surveyed);
	return error ? error : deliver_surveys(schedule);
}

struct schedule *schedule__create(const struct schedule_config *config)
{
	struct schedule *schedule = calloc(
		1, sizeof(*schedule) + config->cpu_count * sizeof(schedule->final_losses[0]));

	if (!schedule)
		return NULL;
	schedule->surveyor =
		(struct surveyor){ EXTRA_STREAMS, begin, catch_up, watch, run_due, run_last, end };
	schedule->config = *config;
	schedule->follows_activity = config->capture->sched;
	return schedule;
}

void schedule__destroy(struct schedule *schedule)
{
	if (!schedule)
		return;
	meter__destroy(schedule->meter);
	left_spans__destroy(schedule->left_spans);
	buffer__free(&schedule->surveyed);
	free(schedule);
}

struct surveyor *schedule__surveyor(struct schedule *schedule)
{
	return &schedule->surveyor;
}
