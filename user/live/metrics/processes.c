#include "live/metrics/processes.h"

#include <string.h>

#include "base/errand.h"
#include "base/idmap.h"
#include "base/io.h"
#include "base/proc.h"
#include "base/util.h"
#include "live/left_out.h"

#define TARGET_VALUES (TARGETS_WRITE_BYTES + 1)
/* Just under the default interval. */
#define SPOT_CHECK_PERIOD_NS (90 * NS_PER_MS)
#define SPOT_CHECKS_PER_CHANGE 4
/* Each is read every time, and some parents never reap. */
#define MAX_ZOMBIES 256
/* Multiples of this fraction, the golden ratio's, lie evenly however many there are. */
#define GOLDEN_FRACTION 0.6180339887498949

struct process_figures {
	uint64_t values[TARGET_VALUES];
};

struct known_process {
	struct watched_process watched;
	bool was_read;
	bool has_left; /* the set. It counts for as long as it is a zombie */
	bool is_due;   /* its figures may be old. That holds through a round that fails */
	struct process_figures figures;
};

struct process_read {
	uint32_t pid;
	uint32_t place; /* among the known */
	struct process_figures figures;
};

DEFINE_VECTOR(round, struct process_read);

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static uint64_t resident_bytes(uint32_t tid)
{
	char path[32], text[128];

	snprintf(path, sizeof(path), "/proc/%u/statm", tid);
	io__read_file(path, text, sizeof(text));
	return number_after(text, " ") * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Any thread's folder gives the whole process's figures. */
static struct process_figures read_process(uint32_t pid)
{
	struct process_figures figures = { .values[TARGETS_RSS] = resident_bytes(pid) };
	char path[32], text[512];
	uint32_t tid = pid;

	if (!figures.values[TARGETS_RSS]) {
		tid = proc__live_thread(pid);
		figures.values[TARGETS_RSS] = resident_bytes(tid);
	}
	snprintf(path, sizeof(path), "/proc/%u/io", tid);
	io__read_file(path, text, sizeof(text));
	figures.values[TARGETS_READ_BYTES] = number_after(text, "\nread_bytes:");
	figures.values[TARGETS_WRITE_BYTES] = number_after(text, "\nwrite_bytes:");
	return figures;
}

/* It is an errand because `io` waits for a process that is in exec. */
static void run_round(void *data)
{
	struct round *round = data;

	vector__for_each (round, read)
		read->figures = read_process(read->pid);
}

static void discard_round(void *data)
{
	struct round *round = data;

	vector__free(round);
}

static struct known_process carry_over(const struct known_process *old,
				       struct watched_process watched)
{
	struct known_process process = old ? *old : (struct known_process){ 0 };

	process.is_due |= !old || old->watched.kernel_pid != watched.kernel_pid;
	process.watched = watched;
	process.has_left = false;
	return process;
}

static bool has_done_io(const struct process_figures *figures)
{
	return figures->values[TARGETS_READ_BYTES] || figures->values[TARGETS_WRITE_BYTES];
}

static int by_pid(const void *left, const void *right)
{
	uint32_t a = ((const struct known_process *)left)->watched.pid;
	uint32_t b = ((const struct known_process *)right)->watched.pid;

	return (a > b) - (a < b);
}

/* Dropping a zombie's counts would make them seem new when its parent takes them on. */
static int add_leavers(struct known_processes *known, const struct known_processes *old)
{
	size_t listed = known->count;
	int error = 0;

	vector__for_each (old, process) {
		struct known_process leaver = *process;

		if (error || known->count == listed + MAX_ZOMBIES ||
		    !has_done_io(&leaver.figures) ||
		    (listed && bsearch(process, known->items, listed, sizeof(leaver), by_pid)))
			continue;
		leaver.has_left = leaver.is_due = true;
		error = vector__append(known, leaver);
	}
	return error;
}

/* Parents mostly come first in the order of pids, so no reading has a child's counts twice. */
int process_reader__watch(struct process_reader *reader, const struct watch_list *processes)
{
	struct known_processes known = { 0 };
	struct idmap old_by_pid = { 0 };
	int error = vector__reserve(&known, processes->count);

	for (size_t i = 0; i < reader->processes.count && !error; i++)
		error = idmap__put(&old_by_pid, reader->processes.items[i].watched.pid,
				   &reader->processes.items[i]);
	for (size_t i = 0; i < processes->count && !error; i++)
		error = vector__append(&known,
				       carry_over(idmap__get(&old_by_pid, processes->items[i].pid),
						  processes->items[i]));
	idmap__clear(&old_by_pid, NULL);
	vector__sort(&known, by_pid);
	if (!error)
		error = add_leavers(&known, &reader->processes);
	if (error) {
		vector__free(&known);
		return error;
	}
	vector__free(&reader->processes);
	reader->processes = known;
	return 0;
}

static uint64_t resident_of(const struct known_process *process)
{
	return process->figures.values[TARGETS_RSS];
}

/* One without memory has exited. Its counts pass to its parent when that reaps it. */
static bool may_have_changed(const struct known_process *process, const struct activity *activity)
{
	if (process->has_left)
		return has_done_io(&process->figures);
	return !process->watched.kernel_pid || !resident_of(process) ||
	       activity__has_run(activity, process->watched.kernel_pid);
}

static int add_read(struct round *round, const struct process_reader *reader,
		    const struct known_process *process)
{
	return vector__append(
		round,
		(struct process_read){ .pid = process->watched.pid,
				       .place = (uint32_t)(process - reader->processes.items) });
}

static int add_due(struct round *round, struct process_reader *reader,
		   const struct activity *activity)
{
	int error = 0;

	vector__for_each (&reader->processes, process) {
		process->is_due |= may_have_changed(process, activity);
		if (process->is_due && !error)
			error = add_read(round, reader, process);
	}
	return error;
}

/*
 * Lays the sleepers' memory end to end, and picks the owners of evenly spaced points that shift
 * with each round. So a process is checked as often as it matters to the total.
 */
static int add_spot_checks(struct round *round, struct process_reader *reader)
{
	size_t checks = MAX(MIN_SPOT_CHECKS, reader->changed_sleepers * SPOT_CHECKS_PER_CHANGE);
	bool checks_all = reader->processes.count - round->count <= checks;
	double shift = (double)reader->spot_rounds++ * GOLDEN_FRACTION;
	uint64_t total = 0, spacing, passed;
	int error = 0;

	vector__for_each (&reader->processes, process)
		total += process->is_due ? 0 : resident_of(process);
	spacing = total / checks + 1;
	passed = (uint64_t)((shift - (double)(uint64_t)shift) * (double)spacing);
	vector__for_each (&reader->processes, process) {
		if (process->is_due || process->has_left || error)
			continue;
		passed += resident_of(process);
		if (passed < spacing && !checks_all)
			continue;
		passed %= spacing;
		error = add_read(round, reader, process);
	}
	return error;
}

/* Returns how many sleepers had changed. */
static size_t keep_figures(struct process_reader *reader, const struct round *round)
{
	size_t changed_sleepers = 0;

	vector__for_each (round, read) {
		struct known_process *process = &reader->processes.items[read->place];

		if (!process->is_due && resident_of(process) != read->figures.values[TARGETS_RSS])
			changed_sleepers++;
		/* What it did before the recording is no change. */
		if (process->watched.is_older_than_recording && !process->was_read)
			for (int i = 0; i < TARGET_VALUES; i++) {
				reader->totals[i] += read->figures.values[i];
				reader->earlier_totals[i] += read->figures.values[i];
			}
		process->figures = read->figures;
		/* It left a traced cgroup, or its pid is another's by now. */
		if (process->has_left && resident_of(process))
			process->figures = (struct process_figures){ 0 };
		process->was_read = true;
		process->is_due = false;
	}
	return changed_sleepers;
}

/*
 * A parent takes on the counts of a child that it reaps, so it is the sum that is compared. If that
 * happens between their two reads, the sum dips for one reading, and its return is no change.
 */
static void add_up(struct process_reader *reader, struct metrics *metrics)
{
	uint64_t totals[METRIC_VALUES] = { 0 };

	vector__for_each (&reader->processes, process)
		for (int i = 0; i < TARGET_VALUES; i++)
			totals[i] += process->figures.values[i];
	metrics->group = METRICS_TARGETS;
	for (int i = 0; i < METRIC_VALUES; i++) {
		uint64_t counted = MAX(reader->totals[i], reader->earlier_totals[i]);

		metrics->values[i] = totals[i] - MIN(totals[i], counted);
	}
	/* Memory is a level, not a change. */
	metrics->values[TARGETS_RSS] = totals[TARGETS_RSS];
	memcpy(reader->earlier_totals, reader->totals, sizeof(totals));
	memcpy(reader->totals, totals, sizeof(totals));
}

bool process_reader__read(struct process_reader *reader, const struct activity *activity,
			  struct metrics *metrics)
{
	static const struct errand_kind kind = { run_round, discard_round, MEMORY_PATIENCE_NS };
	bool checks_spots = metrics->end_ns >= reader->spot_checks_due_ns;
	AUTO_VECTOR struct round round = { 0 };
	enum errand_outcome outcome;
	size_t changed_sleepers;

	if (add_due(&round, reader, activity) || (checks_spots && add_spot_checks(&round, reader)))
		return false;
	outcome = round.count ? errand__run(&kind, 0, &round, sizeof(round)) : ERRAND_DONE;
	if (outcome == ERRAND_STUCK) {
		left_out__stuck_read("the targets' memory and I/O");
		round = (struct round){ 0 };
	}
	if (outcome != ERRAND_DONE)
		return false;
	changed_sleepers = keep_figures(reader, &round);
	if (checks_spots) {
		reader->changed_sleepers = changed_sleepers;
		reader->spot_checks_due_ns = metrics->end_ns + SPOT_CHECK_PERIOD_NS;
	}
	add_up(reader, metrics);
	return true;
}

void process_reader__free(struct process_reader *reader)
{
	vector__free(&reader->processes);
}
