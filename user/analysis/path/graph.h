/*
 * Who ran when, and who woke whom: all that a walk of the critical path needs. It lies in
 * temporary files, and things in it refer to each other by ids, of which 0 is none.
 */
#pragma once

#include "analysis/labels.h"
#include "analysis/programs.h"
#include "analysis/row_file.h"
#include "analysis/split.h"

/* What the walk does at the end of a wait. docs/why.md gives the reasons. */
enum path_rule {
	RULE_STAY,
	RULE_TIMED_OUT,	 /* stays, unless a later wait for the same thing takes it along */
	RULE_UNTRACED,	 /* stays; `waker` is a thread's id, not a turn's */
	RULE_BIRTH,	 /* from here on, each rule has a waker's turn */
	RULE_KILL,	 /* an arrival, which ends the process */
	RULE_ARRIVAL,	 /* moves to the waker, and stays there */
	RULE_OTHER_WORK, /* an arrival, while the thread was owed a reply from `resource` */
	RULE_HOLDER,	 /* follows the waker during the wait, and returns */
	RULE_REPLY,	 /* likewise */
	RULE_MAYBE_JOIN, /* an arrival if the waker then exits, or else a holder */
};

/*
 * A thread's turn on a CPU, with the wait and the time in the run queue that led to it. It does not
 * say when it ends: whatever refers to it gives a time. Thread 0 stands for a lock, whose turns are
 * its releases, for what held a CPU untraced, or for a request that was made at `blocked_ns`.
 */
struct turn {
	uint64_t blocked_ns, woken_ns, running_ns;
	uint32_t thread, resource;
	uint32_t previous;   /* its thread's turn before it */
	uint32_t waker;	     /* the turn in which the wait was ended */
	uint32_t cpu_before; /* what had its CPU just before, if known */
	/*
	 * An event loop's wait was also one for each reply that it read next. Those are a list of
	 * turns, each blocked from its request, and with the time of its read as `running_ns`.
	 */
	uint32_t other_reply;
	uint8_t part; /* of the wait */
	uint8_t rule;
	bool is_message; /* which left at `woken_ns`, and arrived at `running_ns` */
};

/* From this share of some time, a span is said to fill it. */
#define FILLING_PERCENT 80

/* The longest of a thread's, or the innermost one that fills that. */
struct longest_span {
	const struct name *name; /* or NULL */
	uint64_t ns;
};

struct graph_thread {
	uint16_t host;
	uint32_t pid, tid, process;
	bool was_traced;
	bool serves_many; /* it is an event loop that did other work while it was owed a reply */
	uint64_t described_ns;
	uint64_t rested_ns; /* when its last rest began */
	uint64_t ended_ns;  /* or 0 */
	char name[THREAD_NAME_SIZE];
	struct longest_span longest_span;
};

struct graph_process {
	uint16_t host;
	bool is_kernel;
	uint32_t pid;
	uint32_t build_step;	  /* itself or the ancestor that a build tool started */
	uint32_t cmdline, target; /* texts */
	uint64_t start_ns;
	struct rank rank;
	const struct name *program;
	struct label label;
};

struct time_range {
	uint64_t start_ns, end_ns;
};

DEFINE_VECTOR(time_ranges, struct time_range);

#define RECENT_BLOBS 16384

/* The names of the resources that stand for what cannot be told. */
#define LOST_EVENTS "lost events"
#define NOT_RECORDED "not recorded"

struct graph {
	struct row_file turns, threads, processes, blobs;
	struct time_ranges *gaps; /* for each host, in order and apart */
	size_t host_count;
	bool has_gaps;
	uint32_t lost_events, no_cause; /* those two */
	/* The first failure, which has been printed. What is read after one is all zeroes. */
	int error;
	struct recent_blob {
		uint64_t key;
		uint32_t id;
	} recent[RECENT_BLOBS];
};

/* NULL if out of memory. */
struct graph *graph__create(size_t host_count);
void graph__destroy(struct graph *graph);

/* Keeps the first error. */
void graph__check(struct graph *graph, int error);
void graph__check_memory(struct graph *graph, bool has_failed);

/* For a file of the graph's, or one that shares its fate. The row lasts until the next call. */
void *graph__row_after_failure(struct graph *graph, int error);

static inline void *graph__row(struct graph *graph, struct row_file *file, uint64_t id,
			       bool will_change)
{
	void *row = NULL;
	int error = graph->error ? graph->error : row_file__at(file, id, will_change, &row);

	return error ? graph__row_after_failure(graph, error) : row;
}

uint32_t graph__new_id(struct graph *graph, struct row_file *file);

static inline uint32_t graph__add_turn(struct graph *graph, const struct turn *turn)
{
	uint32_t id = graph__new_id(graph, &graph->turns);

	*(struct turn *)graph__row(graph, &graph->turns, id, true) = *turn;
	return id;
}

static inline struct turn graph__turn(struct graph *graph, uint32_t id)
{
	return *(struct turn *)graph__row(graph, &graph->turns, id, false);
}

static inline struct graph_thread graph__thread(struct graph *graph, uint32_t id)
{
	return *(struct graph_thread *)graph__row(graph, &graph->threads, id, false);
}

static inline struct graph_process graph__process(struct graph *graph, uint32_t id)
{
	return *(struct graph_process *)graph__row(graph, &graph->processes, id, false);
}

struct label graph__label(struct graph *graph, uint32_t id); /* of a thread */

/* Equal keys mean equal bytes, and get the same id while they are recent. */
uint32_t graph__add_blob(struct graph *graph, uint64_t key, const void *bytes, size_t size);

/* Gives the size. `bytes` has room for what was added. */
size_t graph__read_blob(struct graph *graph, uint32_t id, void *bytes);

static inline uint32_t graph__add_resource(struct graph *graph, const struct resource *resource)
{
	const struct recent_blob *recent =
		resource ? &graph->recent[resource->key % RECENT_BLOBS] : NULL;

	if (!resource || (recent->key == resource->key && recent->id))
		return recent ? recent->id : 0;
	return graph__add_blob(graph, resource->key, resource, resource__size(resource));
}

uint32_t graph__name_resource(struct graph *graph, enum resource_kind kind, const char *name);

/* NULL for id 0. */
const struct resource *graph__resource(struct graph *graph, uint32_t id,
				       union resource_space *space);

uint32_t graph__add_text(struct graph *graph, const char *text);
const char *graph__text(struct graph *graph, uint32_t id, char text[CMDLINE_SIZE]);
