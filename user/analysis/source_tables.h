/* What the disk, reclaim and tcp sources come to, in bounded memory. */
#pragma once

#include "analysis/histogram.h"
#include "analysis/roster.h"
#include "base/vector.h"
#include "model/state.h"

/* Past so many rows in a table, each host's further ones share this name. */
#define MAX_SOURCE_ROWS 4096
#define OTHER_SOURCE_ROWS "(others)"
#define OWNER_CANDIDATES 32

/* Every row begins with it. */
struct source_row {
	char *name; /* NULL if unknown */
	uint16_t host;
	uint64_t weight, order; /* for sorting */
};

struct row_thread {
	uint32_t tid, pid;	     /* 0 if unknown */
	uint32_t entry;		     /* in the roster, or 0 */
	char name[THREAD_NAME_SIZE]; /* as the event gave it, for a thread with no entry */
};

struct disk_owner {
	struct row_thread thread;
	uint64_t requests; /* since it last became a candidate */
	uint64_t at_most;
};

struct disk_row {
	struct source_row head;
	uint64_t requests, reads, writes, read_bytes, written_bytes, failed, unfinished;
	struct histogram queue, service;
	struct disk_owner owners[OWNER_CANDIDATES];
};

/* One thread's stalls of one kind, which is the row's name. */
struct reclaim_row {
	struct source_row head;
	struct row_thread thread;
	uint64_t count, unfinished, total_ns, max_ns, pages;
	bool has_pages;
};

/* The peer of an inbound connection is named without its port, which is new each time. */
struct peer_row {
	struct source_row head;
	uint64_t opened, accepted, found, failed, closed, retransmits;
};

struct source_rows {
	VECTOR(struct source_row *) rows; /* the largest first, once finished */
	struct idmap by_key;
};

/* Zeroed is empty. */
struct source_tables {
	struct source_rows disks, reclaim, peers;
};

/* `state` has just followed the event. Gives 0 or -ENOMEM, and prints nothing. */
int source_tables__add(struct source_tables *tables, const struct state *state,
		       const struct roster *roster, const struct event *event);

void source_tables__finish(struct source_tables *tables);
void source_tables__free(struct source_tables *tables);

struct thread_names row_thread__names(const struct row_thread *thread, struct roster *roster);

/* The thread that submitted the most requests, or NULL if none is known. */
const struct disk_owner *disk_row__main_owner(const struct disk_row *row);
