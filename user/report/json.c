#include "report/json.h"

#include <errno.h>
#include <float.h>

#include "analysis/span_args.h"
#include "base/log.h"
#include "base/util.h"
#include "report/caveats.h"
#include "report/functions_json.h"
#include "report/source_json.h"
#include "report/transfer_tables.h"
#include "report/waits_json.h"
#include "report/why/overview.h"

/* Of those on a CPU, and of those in blocks. */
#define PHASE_FUNCTIONS 20
/* A page shows this many for each name, and none for single phases. */
#define PAGE_PHASE_FUNCTIONS 3

typedef int row_writer(struct json *json, const struct report *report, const void *row);

static void write_time(struct json *json, const char *total_key, const struct split *time)
{
	json__integer(json, total_key, split__total(time));
	split_json__write(json, "time_ns", time);
	json__integer(json, "idle_ns", split__share(time, SHARE_IDLE));
	json__integer(json, "throttled_ns", split__share(time, SHARE_THROTTLED));
}

static void write_percentiles(struct json *json, const char *prefix,
			      const struct histogram *durations)
{
	static const struct {
		const char *name;
		unsigned int percent;
	} points[] = { { "p50", 50 }, { "p99", 99 }, { "max", 100 } };
	char key[32];

	for (size_t i = 0; i < ARRAY_SIZE(points); i++) {
		snprintf(key, sizeof(key), "%s%s_ns", prefix, points[i].name);
		json__integer(json, key, histogram__percentile(durations, points[i].percent));
	}
}

static int write_process(struct json *json, const struct report *report, const void *row)
{
	const struct process_row *process = row;

	json__text(json, "host", report__host(report, process->host));
	json__integer(json, "pid", process->pid);
	json__integer(json, "ppid", process->ppid);
	json__text(json, "name", process->name);
	json__text(json, "label", process->label.text);
	json__text(json, "cmdline", process->cmdline);
	json__integer(json, "start_ns", process->start_ns);
	json__integer(json, "wall_ns", process->wall_ns);
	write_time(json, "thread_ns", &process->time);
	return 0;
}

static int write_thread(struct json *json, const struct report *report, const void *row)
{
	const struct thread_row *thread = row;

	json__text(json, "host", report__host(report, thread->host));
	json__integer(json, "pid", thread->pid);
	json__integer(json, "tid", thread->tid);
	json__text(json, "name", thread->name);
	json__text(json, "label", report__label(report, thread->entry).text);
	json__integer(json, "start_ns", thread->start_ns);
	write_time(json, "wall_ns", &thread->time);
	waits_json__credits(json, report, "woken_by", &thread->woken_by);
	return 0;
}

static void write_interface(struct json *json, const char *name, uint64_t rx_bytes,
			    uint64_t tx_bytes)
{
	json__object(json, name);
	json__integer(json, "rx_bytes", rx_bytes);
	json__integer(json, "tx_bytes", tx_bytes);
	json__end_object(json);
}

/* With no `traffic`, the interfaces are given as one. */
static void write_figures(struct json *json, const struct phase_row *phase,
			  const struct traffic *traffic)
{
	const struct node_usage *usage = &phase->usage;

	json__integer(json, "start_ns", phase->start_ns);
	json__integer(json, "duration_ns", phase->duration_ns);
	json__bool(json, "unfinished", phase->is_unfinished);
	write_time(json, "thread_ns", &phase->time);
	json__bool(json, "has_metrics", usage->is_measured);
	json__real(json, "cpu_percent", usage->cpu_percent, PERCENT_DIGITS);
	json__integer(json, "memory_used_bytes", usage->memory_used_bytes);
	json__integer(json, "disk_read_bytes", usage->disk_read_bytes);
	json__integer(json, "disk_write_bytes", usage->disk_write_bytes);
	json__real(json, "disk_util_percent", usage->disk_util_percent, PERCENT_DIGITS);
	json__integer(json, "minor_faults", usage->minor_faults);
	json__integer(json, "major_faults", usage->major_faults);
	json__object(json, "net");
	if (!traffic)
		write_interface(json, "(all)", usage->rx_bytes, usage->tx_bytes);
	for (int i = 0; traffic && i < MAX_PHASE_INTERFACES; i++) {
		const struct interface_usage *interface = &traffic->interfaces[i];

		if (interface->name[0])
			write_interface(json, interface->name, interface->rx_bytes,
					interface->tx_bytes);
	}
	json__end_object(json);
}

static int write_phase(struct json *json, const struct report *report, const void *row)
{
	const struct listed_phase *listed = row;
	const struct phase_row *phase = &listed->row;

	json__text(json, "name", phase->name->text);
	json__integer(json, "index", phase->index);
	json__text(json, "host", report__host(report, phase->host));
	write_figures(json, phase, &listed->traffic);
	return 0;
}

static int write_phase_with_functions(struct json *json, const struct report *report,
				      const void *row)
{
	const struct phase_row *phase = &((const struct listed_phase *)row)->row;

	write_phase(json, report, row);
	return functions_json__write(
		json, profile__of_phase(&report->profile, phase->host, phase->name, phase->index),
		PHASE_FUNCTIONS);
}

static void write_hosts(struct json *json, const struct report *report)
{
	json__array(json, "hosts");
	for (const struct host_report *host = report->hosts;
	     host < report->hosts + report->host_count; host++) {
		json__object(json, NULL);
		json__text(json, "name", host->header.host);
		json__text(json, "kernel", host->header.kernel);
		json__integer(json, "cpus", host->header.cpu_count);
		json__integer(json, "thread_count", host->thread_count);
		json__integer(json, "lost_events", host->lost_events);
		write_figures(json, &host->whole, &host->traffic);
		json__end_object(json);
	}
	json__end_array(json);
}

static int write_phase_totals(struct json *json, const struct report *report, size_t limit)
{
	int error = 0;

	json__array(json, "phase_totals");
	for (size_t i = 0; i < MIN(report->phase_totals.count, limit) && !error; i++) {
		const struct phase_total *total = report->phase_totals.items[i];

		json__object(json, NULL);
		json__text(json, "name", total->sum.name->text);
		json__integer(json, "count", total->count);
		json__integer(json, "hosts", total->hosts);
		json__text(json, "slowest_host", report__host(report, total->sum.host));
		json__integer(json, "fastest_ns", total->fastest_ns);
		json__integer(json, "total_ns", total->added_up_ns);
		write_figures(json, &total->sum, NULL);
		error = functions_json__write(
			json, profile__of_name(&report->profile, total->sum.name),
			limit == ALL_ROWS ? PHASE_FUNCTIONS : PAGE_PHASE_FUNCTIONS);
		json__end_object(json);
	}
	json__end_array(json);
	return error;
}

/* In the file's order, unless there are too many: then the heaviest, first. */
static int write_rows(struct json *json, const struct report *report, const char *key,
		      const struct row_file *file, uint64_t (*weigh)(const void *row),
		      row_writer *write_row, size_t limit)
{
	CLEANUP(ranking__free) struct ranking top = ranking__empty(limit);
	AUTO_FREE void *row = malloc(file->row_size);
	bool are_too_many = file->count > limit;
	uint64_t count = file->count;
	int error = row ? 0 : log__out_of_memory();

	if (!error && are_too_many) {
		error = row_file__rank(file, weigh, &top);
		count = ranking__count(&top);
	}
	json__array(json, key);
	for (uint64_t i = 0; i < count && !error; i++) {
		error = row_file__get(file, are_too_many ? ranking__index(&top, i) : i, row);
		if (error || !weigh(row))
			continue;
		json__object(json, NULL);
		error = write_row(json, report, row);
		json__end_object(json);
	}
	json__end_array(json);
	return error;
}

/* Only a row that was never put weighs 0. */
static uint64_t weigh_phase(const void *row)
{
	const struct phase_row *phase = &((const struct listed_phase *)row)->row;

	return phase->name ? phase->duration_ns + 1 : 0;
}

static void write_tally(struct json *json, enum tally_kind kind, const struct tally *tally)
{
	json__text(json, "name", name__shown(tally->name, kind == TALLY_SYSCALLS));
	json__integer(json, "count", tally->count);
	if (kind == TALLY_COMMANDS) {
		write_time(json, "thread_ns", &tally->time);
		return;
	}
	if (kind == TALLY_SYSCALLS)
		json__integer(json, "errors", tally->errors);
	json__integer(json, "unfinished", tally->unfinished);
	json__integer(json, "total_ns", tally->durations.total);
	write_percentiles(json, "", &tally->durations);
	if (kind == TALLY_SPANS)
		split_json__write(json, "time_ns", &tally->time);
	if (kind == TALLY_OPERATIONS) {
		json__integer(json, "input_wait_ns", tally->input->total);
		write_percentiles(json, "input_", tally->input);
		json__integer(json, "output_wait_ns", tally->output->total);
		write_percentiles(json, "output_", tally->output);
	}
}

static void write_tallies(struct json *json, const struct report *report, const char *key,
			  enum tally_kind kind, size_t limit)
{
	json__array(json, key);
	for (size_t i = 0; i < MIN(report__count(report, kind), limit); i++) {
		json__object(json, NULL);
		write_tally(json, kind, report__tally(report, kind, i));
		json__end_object(json);
	}
	json__end_array(json);
}

static void write_args(struct json *json, struct bytes args)
{
	struct app_arg arg;

	json__text(json, "args_text", span_args__text(args).text);
	json__object(json, "args");
	while (app_args__take(&args, &arg)) {
		if (arg.type == APP_ARG_INT)
			json__signed(json, arg.key, arg.number);
		else if (arg.type == APP_ARG_REAL)
			json__real(json, arg.key, arg.real, DBL_DIG);
		else if (arg.type == APP_ARG_BOOL)
			json__text(json, arg.key, arg.number ? "true" : "false");
		else
			json__text(json, arg.key, arg.text);
	}
	json__end_object(json);
}

static void write_slowest(struct json *json, const struct report *report)
{
	static const char *const keys[SLOW_KINDS] = { "syscalls", "spans", "run_queue" };

	json__object(json, "slowest");
	for (int kind = 0; kind < SLOW_KINDS; kind++) {
		json__array(json, keys[kind]);
		for (const struct instance *slow = report->slowest[kind];
		     slow < report->slowest[kind] + MAX_SLOWEST && slow->duration_ns; slow++) {
			json__object(json, NULL);
			json__text(json, "name",
				   slow->name ? name__shown(slow->name, kind == SLOW_SYSCALLS)
					      : NULL);
			json__text(json, "host", report__host(report, slow->host));
			json__integer(json, "tid", slow->tid);
			json__text(json, "thread", roster__names(report->roster, slow->entry).name);
			json__text(json, "label", report__label(report, slow->entry).text);
			json__integer(json, "start_ns", slow->start_ns);
			json__integer(json, "duration_ns", slow->duration_ns);
			json__bool(json, "unfinished", slow->is_unfinished);
			if (kind == SLOW_RUN_QUEUE)
				json__bool(json, "throttled", slow->is_throttled);
			if (kind == SLOW_SPANS)
				write_args(json, bytes__of(&slow->args));
			json__end_object(json);
		}
		json__end_array(json);
	}
	json__end_object(json);
}

static void write_summary(struct json *json, const struct report *report)
{
	struct dump_sentence trigger = report__trigger(report);

	json__integer(json, "version", REPORT_JSON_VERSION);
	json__object(json, "lost");
	for (int kind = 0; kind < LOSS_KINDS; kind++)
		json__integer(json, loss_names[kind], report__lost(report, kind));
	json__end_object(json);
	caveats__write_omitted(json, report->omitted);
	caveats__write_of_report(json, report);
	json__bool(json, "complete", report->is_complete && !report->damaged_chunks);
	json__bool(json, "has_uncounted_loss",
		   report->has_uncounted_loss || report->omitted[OMITTED_SKIPPED_HOOKS]);
	json__text(json, "host", report->hosts->header.host);
	json__text(json, "kernel", report->hosts->header.kernel);
	json__integer(json, "cpus", report__cpu_count(report));
	json__text(json, "options", report->hosts->header.options);
	json__text(json, "only_phase", report->only_phase);
	json__text(json, "trigger", *trigger.text ? trigger.text : NULL);
	json__integer(json, "start_ns", report->start_ns);
	json__integer(json, "duration_ns", report->whole.sum.duration_ns);
	json__integer(json, "process_count", report->process_count);
	json__integer(json, "thread_count", report->thread_count);
	json__integer(json, "phase_count", report->phases.count);
	write_time(json, "thread_ns", &report->whole.sum.time);
	json__object(json, "run_queue");
	json__integer(json, "count", report->run_queue.count);
	json__integer(json, "total_ns", report->run_queue.total);
	write_percentiles(json, "", &report->run_queue);
	json__end_object(json);
}

int report_json__write(struct json *json, const struct report *report, size_t limit)
{
	int error;

	write_summary(json, report);
	why_overview__write(json, report);
	write_hosts(json, report);
	error = write_phase_totals(json, report, limit);
	if (!error)
		error = write_rows(json, report, "phases", &report->phases, weigh_phase,
				   limit == ALL_ROWS ? write_phase_with_functions : write_phase,
				   limit);
	write_tallies(json, report, "commands", TALLY_COMMANDS, limit);
	if (!error)
		error = write_rows(json, report, "processes", &report->processes,
				   report__process_activity, write_process, limit);
	if (!error)
		error = write_rows(json, report, "threads", &report->threads,
				   report__thread_activity, write_thread, limit);
	write_tallies(json, report, "syscalls", TALLY_SYSCALLS, limit);
	transfer_tables__write(json, report, limit);
	write_tallies(json, report, "spans", TALLY_SPANS, limit);
	write_tallies(json, report, "operations", TALLY_OPERATIONS, limit);
	source_json__write(json, report, limit);
	write_slowest(json, report);
	waits_json__waits(json, report, limit);
	waits_json__stuck(json, report, limit);
	waits_json__deadlocks(json, report);
	json__integer(json, "sampled_ns", report->profile.functions.running_ns);
	if (!error)
		error = roster__error(report->roster);
	return error ? error : functions_json__write(json, &report->profile.functions, limit);
}
