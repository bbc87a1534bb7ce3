/* What is known of the inputs before they are played, shared by the files of this folder only. */
#pragma once

#include "formats/perfetto/read/reader.h"
#include "model/task_index.h"
#include "timeline/timeline.h"

/* What takes a host's other clocks to its boot clock. */
struct clock_offsets {
	bool are_known;
	int64_t from_monotonic, from_realtime;
};

/* One file that weft wrote. */
struct part {
	struct input input;
	bool owns_fd;
	struct trace_header *headers;
	struct clock_offsets *clocks; /* for each header */
	uint16_t *hosts;	      /* on the timeline, for each header */
	uint64_t start_ns;
	int64_t offset_ns; /* to the timeline */
};

struct app_input {
	struct input input;
	struct app_trace *trace;
	uint16_t host;
	int64_t offset_ns;
	struct log_part *log_parts; /* of a rolling Spark log */
	uint64_t log_key;
};

struct host {
	const struct part *first_part;
	struct clock_offsets clocks; /* to the timeline */
	uint32_t recordings;
	uint16_t machine; /* the first host with its boot id */
	/* From a pass over its recordings, if one was needed. */
	int64_t first_ts, last_ts;
	struct task_index tasks;
};

struct timeline {
	struct names *names;
	struct arena texts;
	struct buffer parts; /* those of one recording are together, in order */
	struct buffer apps, hosts, headers;
	bool has_neighbours;
	struct idmap own_marks;
	bool has_given_names;
	uint64_t damaged_chunks; /* in the latest play */
};

#define PARTS_OF(timeline) BUFFER_ITEMS(&(timeline)->parts, struct part)
#define PART_COUNT(timeline) BUFFER_COUNT(&(timeline)->parts, struct part)
#define APPS_OF(timeline) BUFFER_ITEMS(&(timeline)->apps, struct app_input)
#define APP_COUNT(timeline) BUFFER_COUNT(&(timeline)->apps, struct app_input)
#define HOSTS_OF(timeline) BUFFER_ITEMS(&(timeline)->hosts, struct host)
#define HEADERS_OF(timeline) BUFFER_ITEMS(&(timeline)->headers, struct trace_header)
#define HOST_COUNT(timeline) BUFFER_COUNT(&(timeline)->hosts, struct host)

static inline bool part__continues(const struct part *part, const struct part *earlier)
{
	return part->headers->recording_id == earlier->headers->recording_id &&
	       part->headers->host_count == earlier->headers->host_count &&
	       part->input.shift_ns == earlier->input.shift_ns;
}

struct part_reader {
	int fd;
	struct trace_reader *trace;
};

/* recordings.c */
int recordings__open_part(const struct part *part, struct names *names, struct part_reader *reader);
void recordings__close_part(struct part_reader *reader);

/* align.c */
/* Sorts the parts, finds their hosts, and lines them up. */
int align__parts(struct timeline *timeline);
/* Moves everything so that no time is negative, and completes the headers. */
int align__finish(struct timeline *timeline);

/* placement.c */
/* Gives each app trace its host, its offset and the tasks that it is about. */
int placement__run(struct timeline *timeline);

/* neighbours.c */
void neighbours__find(struct timeline *timeline);
int neighbours__note(struct timeline *timeline, uint16_t host, const struct event *event);
/*
 * Returns 1 for a mark that belongs to another host. `lanes` is the recording's, and starts empty.
 */
int neighbours__is_overheard(const struct timeline *timeline, uint16_t host,
			     const struct event *event, struct idmap *lanes);

/* binding.c */
/* How many of the trace's processes and threads the host has traced. */
uint32_t binding__count_matches(const struct host *host, const struct app_trace *trace);
int binding__bind(struct host *host, struct app_trace *trace);
