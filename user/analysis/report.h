/* What a trace comes to: the result of analysis, and the input of every kind of output. */
#pragma once

#include "analysis/dump_reason.h"
#include "analysis/functions/profile.h"
#include "analysis/histogram.h"
#include "analysis/path/overview.h"
#include "analysis/programs.h"
#include "analysis/row_file.h"
#include "analysis/series.h"
#include "analysis/source_tables.h"
#include "analysis/split.h"
#include "analysis/stuck.h"
#include "analysis/transfers.h"
#include "analysis/usage.h"
#include "analysis/wait_table.h"
#include "base/vector.h"
#include "model/header.h"

#define WHOLE_RECORDING "(whole recording)"
#define MAX_SLOWEST 10

struct thread_row {
	uint16_t host;
	uint32_t pid, tid;
	uint64_t start_ns;
	struct split time;
	char name[THREAD_NAME_SIZE];
	uint32_t entry;	    /* in the roster */
	struct split aside; /* how much of each part is idle or parked */
	struct credits woken_by;
};

DEFINE_VECTOR(thread_rows, struct thread_row);

struct process_row {
	uint16_t host;
	uint32_t pid, ppid;
	uint64_t start_ns, wall_ns;
	struct split time;
	char name[THREAD_NAME_SIZE];
	struct label label;
	char cmdline[CMDLINE_SIZE];
};

struct phase_row {
	const struct name *name;
	uint16_t host;
	uint64_t index; /* among its host's phases of this name */
	uint64_t start_ns, duration_ns;
	bool is_unfinished;
	struct split time;
	struct node_usage usage;
};

/* The interfaces are apart from the row because they are large, and totals do not need them. */
struct listed_phase {
	struct phase_row row;
	struct traffic traffic;
};

/*
 * The phases of one name together. `sum` counts once what several of them overlap. Over several
 * hosts, it has the slowest host and the duration there.
 */
struct phase_total {
	struct phase_row sum;
	uint64_t count, added_up_ns; /* on one host */
	struct open_phase *stretch;  /* while one of them is open */
	uint32_t hosts;
	uint64_t fastest_ns;
};

DEFINE_VECTOR(phase_totals, struct phase_total *);

/* Everything of one name and kind. Which fields are used depends on the kind. */
struct tally {
	const struct name *name;
	uint64_t count, errors, unfinished;
	uint64_t aside_ns; /* of a syscall: idle or parked */
	struct split time;
	struct histogram durations;
	struct histogram *input, *output; /* of an operation */
};

enum tally_kind {
	TALLY_COMMANDS,
	TALLY_SYSCALLS,
	TALLY_SPANS,
	TALLY_OPERATIONS,
	TALLY_KINDS,
};

enum slow_kind {
	SLOW_SYSCALLS,
	SLOW_SPANS,
	SLOW_RUN_QUEUE,
	SLOW_KINDS,
};

struct instance {
	const struct name *name; /* NULL for a wait in the run queue */
	uint16_t host;
	uint32_t tid;
	uint64_t start_ns, duration_ns;
	uint64_t weight; /* its duration, unless it was parked */
	bool is_unfinished, is_throttled;
	uint32_t entry;	    /* of its thread, in the roster */
	struct buffer args; /* of a span; see span_args.h */
};

struct host_report {
	struct trace_header header;
	struct phase_row whole;	    /* or with only_phase, those phases together */
	struct traffic traffic;	    /* of the whole */
	struct phase_totals phases; /* in the order of their first begins */
	uint64_t thread_count, lost_events;
};

static inline struct phase_total host_report__whole(const struct host_report *host)
{
	return (struct phase_total){ .sum = host->whole,
				     .count = 1,
				     .added_up_ns = host->whole.duration_ns };
}

struct report {
	struct host_report *hosts;
	size_t host_count;
	uint64_t start_ns;
	struct names *names;
	struct roster *roster;
	struct dump_reason dump; /* whose thread is an entry of the roster */
	const char *only_phase;	 /* or NULL */
	bool is_complete, has_sched;
	bool has_uncounted_loss; /* a gap that outlasts the trace, or that a damaged chunk left */
	uint64_t damaged_chunks;
	uint64_t end_ns;
	uint64_t lost_in_gaps[LOSS_KINDS];
	uint64_t omitted[OMISSION_KINDS];
	struct phase_total whole;
	struct phase_totals phase_totals;
	struct row_file threads, processes;
	struct row_file phases; /* of struct listed_phase */
	uint64_t thread_count, process_count;
	VECTOR(struct tally *) tallies[TALLY_KINDS]; /* the largest first */
	struct transfers transfers;
	struct histogram run_queue;
	struct instance slowest[SLOW_KINDS][MAX_SLOWEST]; /* until one with no duration */
	struct wait_table waits;
	struct resource *unrecorded; /* stands for the resources that an older trace lacks */
	struct split aside;	     /* of all threads */
	struct stuck_threads stuck;
	struct deadlocks deadlocks;
	struct series series;
	struct source_tables sources;
	struct profile profile;
	struct path_overview paths;
};

static inline size_t report__count(const struct report *report, enum tally_kind kind)
{
	return report->tallies[kind].count;
}

static inline struct tally *report__tally(const struct report *report, enum tally_kind kind,
					  size_t index)
{
	return report->tallies[kind].items[index];
}

static inline const char *report__host(const struct report *report, uint16_t host)
{
	return report->hosts[host].header.host;
}

static inline struct label report__label(const struct report *report, uint32_t entry)
{
	return roster__names(report->roster, entry).label;
}

/* What triggered a flight dump. Empty for any other trace. */
struct dump_sentence report__trigger(const struct report *report);

uint64_t report__cpu_count(const struct report *report);

/* In gaps and in omissions, so that what was recorded and what was lost add up to what happened. */
uint64_t report__lost(const struct report *report, enum loss_kind kind);
uint64_t report__total_lost_in_gaps(const struct report *report);

/* Fills an empty list, the busiest first. Prints any failure. */
int report__busiest_threads(const struct report *report, size_t limit, struct thread_rows *rows);

/* For row_file__rank. */
uint64_t report__thread_activity(const void *row);
uint64_t report__process_activity(const void *row);

/*
 * An empty report with one host for each header. It takes over `names`, but not if it gives
 * NULL for lack of memory. It borrows `only_phase`.
 */
struct report *report__create(const struct trace_header *headers, struct names *names,
			      const char *only_phase);
void report__destroy(struct report *report);
