/* Chrome's JSON has only processes and threads, so every other track poses as one of those. */
#pragma once

#include "formats/chrome/write/file.h"
#include "formats/drawn_slice.h"

/* The posing processes. */
enum row_group {
	GROUP_CPUS,
	GROUP_MARKS,
	GROUP_METRICS,
	GROUP_IMPORTED,
	GROUPS,
};

enum row_kind {
	ROW_GROUP,
	ROW_CPU,
	ROW_LOSS,
	ROW_LANE,
	ROW_APP,
	ROW_OMISSIONS,
};

/* Finds a row that belongs to no thread. */
struct row_key {
	uint16_t host;
	enum row_kind kind;
	uint64_t id;
};

struct row {
	struct chrome_row ids;
	uint32_t depth;
	const char *name; /* of an app's track */
};

struct chrome_rows {
	struct chrome_file file;
	const struct trace_header *headers;
	struct idmap by_key;
	uint64_t next_posing_tid;
	int error;
};

void chrome_rows__free(struct chrome_rows *rows);

/* A host's pid or tid, as it is in the file. */
uint64_t chrome_rows__id(uint16_t host, uint64_t id);

void chrome_rows__name_process(struct chrome_rows *rows, uint16_t host, uint32_t pid,
			       const char *name);
uint64_t chrome_rows__group_pid(struct chrome_rows *rows, uint16_t host, enum row_group group);

/* Names a new row of that process, for the caller to keep. */
struct chrome_row chrome_rows__pose(struct chrome_rows *rows, uint64_t pid, const char *name);

/* The same, kept by key. Without memory it sets `error`, and gives a row all the same. */
struct row *chrome_rows__add(struct chrome_rows *rows, struct row_key key, uint64_t pid,
			     const char *name);
struct row *chrome_rows__find(const struct chrome_rows *rows, struct row_key key);

/*
 * Begins an event, for the caller to end with chrome_file__end. The viewer warns of an end that has
 * no begin, so that gives false and writes nothing.
 */
bool chrome_rows__begin_event(struct chrome_rows *rows, struct row *row, enum app_type type,
			      uint64_t ts, const char *name);

/* A whole event with no other fields. */
void chrome_rows__put_edge(struct chrome_rows *rows, struct row *row, enum app_type type,
			   uint64_t ts, const char *name);

void chrome_rows__put_drawn(struct chrome_rows *rows, struct row *row,
			    const struct drawn_slice *slice);
void chrome_rows__put_counter(struct chrome_rows *rows, uint64_t pid, uint64_t ts, const char *name,
			      double value);

/* One member of the object "args". */
void chrome_rows__put_arg(struct chrome_rows *rows, const struct app_arg *arg);
