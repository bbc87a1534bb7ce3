#include "metrics/processes.h"

#include <string.h>

#include "base/io.h"
#include "base/util.h"

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static void read_process(uint32_t pid, uint64_t values[METRIC_VALUES])
{
	char path[32], text[512];

	snprintf(path, sizeof(path), "/proc/%u/statm", pid);
	io__read_file(path, text, sizeof(text));
	values[TARGETS_RSS] = number_after(text, " ") * (uint64_t)sysconf(_SC_PAGESIZE);
	snprintf(path, sizeof(path), "/proc/%u/io", pid);
	io__read_file(path, text, sizeof(text));
	values[TARGETS_READ_BYTES] = number_after(text, "\nread_bytes:");
	values[TARGETS_WRITE_BYTES] = number_after(text, "\nwrite_bytes:");
}

/* A parent takes on the counts of a child that it reaps, so it is the sum that is compared. */
void process_reader__read(struct process_reader *reader, const struct watched_process *processes,
			  size_t count, struct metrics *metrics)
{
	uint64_t totals[METRIC_VALUES] = { 0 };
	struct idmap seen = { 0 };

	for (const struct watched_process *process = processes; process < processes + count;
	     process++) {
		bool brings_history = process->is_older_than_recording &&
				      !idmap__get(&reader->seen, process->pid);
		uint64_t values[METRIC_VALUES] = { 0 };

		read_process(process->pid, values);
		idmap__put(&seen, process->pid, reader);
		for (int i = 0; i < METRIC_VALUES; i++) {
			totals[i] += values[i];
			reader->totals[i] += brings_history ? values[i] : 0;
		}
	}
	metrics->group = METRICS_TARGETS;
	for (int i = 0; i < METRIC_VALUES; i++)
		metrics->values[i] =
			totals[i] - (i == TARGETS_RSS ? 0 : MIN(totals[i], reader->totals[i]));
	memcpy(reader->totals, totals, sizeof(totals));
	idmap__clear(&reader->seen, NULL);
	reader->seen = seen;
}

void process_reader__free(struct process_reader *reader)
{
	idmap__clear(&reader->seen, NULL);
}
