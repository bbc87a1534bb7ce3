#include "live/metrics/processes.h"

#include <string.h>

#include "base/errand.h"
#include "base/io.h"
#include "base/proc.h"
#include "base/util.h"
#include "base/vector.h"
#include "live/left_out.h"

struct process_figures {
	uint64_t values[METRIC_VALUES];
};

struct round {
	struct watch_list processes;
	VECTOR(struct process_figures) figures; /* one for each */
};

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

	for (size_t i = 0; i < round->processes.count; i++) {
		struct process_figures figures = read_process(round->processes.items[i].pid);

		if (vector__append(&round->figures, figures))
			return;
	}
}

static void discard_round(void *data)
{
	struct round *round = data;

	vector__free(&round->processes);
	vector__free(&round->figures);
}

/* A parent takes on the counts of a child that it reaps, so it is the sum that is compared. */
static void add_up(struct process_reader *reader, const struct round *round,
		   struct metrics *metrics)
{
	uint64_t totals[METRIC_VALUES] = { 0 };
	struct idmap seen = { 0 };

	for (size_t at = 0; at < round->figures.count; at++) {
		const struct watched_process *process = &round->processes.items[at];
		const uint64_t *values = round->figures.items[at].values;
		bool brings_history = process->is_older_than_recording &&
				      !idmap__get(&reader->seen, process->pid);

		idmap__put(&seen, process->pid, reader);
		for (int i = 0; i < METRIC_VALUES; i++) {
			totals[i] += values[i];
			if (brings_history)
				reader->totals[i] += values[i];
		}
	}
	metrics->group = METRICS_TARGETS;
	for (int i = 0; i < METRIC_VALUES; i++)
		metrics->values[i] = totals[i] - MIN(totals[i], reader->totals[i]);
	/* Memory is a level, not a change. */
	metrics->values[TARGETS_RSS] = totals[TARGETS_RSS];
	memcpy(reader->totals, totals, sizeof(totals));
	idmap__clear(&reader->seen, NULL);
	reader->seen = seen;
}

bool process_reader__read(struct process_reader *reader, struct watch_list *processes,
			  struct metrics *metrics)
{
	static const struct errand_kind kind = { run_round, discard_round, MEMORY_PATIENCE_NS };
	struct round round = { .processes = *processes };
	enum errand_outcome outcome = errand__run(&kind, 0, &round, sizeof(round));

	if (outcome == ERRAND_STUCK) {
		left_out__stuck_read("the targets' memory and I/O");
		*processes = (struct watch_list){ 0 };
	}
	if (outcome == ERRAND_DONE)
		add_up(reader, &round, metrics);
	vector__free(&round.figures);
	return outcome == ERRAND_DONE;
}

void process_reader__free(struct process_reader *reader)
{
	idmap__clear(&reader->seen, NULL);
}
