/* What a path comes to, in a few lines' worth of facts that outlast the graph. */
#pragma once

#include "analysis/labels.h"
#include "analysis/split.h"
#include "base/arena.h"
#include "base/vector.h"

#define MAX_FINDINGS 4
#define MAX_PATH_ITEMS 16
#define MAX_CHAIN 8
#define ITEM_RESOURCE_SIZE 96

/* A tid of 0 is no thread. */
struct path_task {
	uint16_t host;
	bool is_kernel;
	uint32_t pid, tid;
	char name[THREAD_NAME_SIZE];
	struct label label; /* of a thread */
};

/* A thread that waited for the next one in a chain. */
struct path_link {
	struct path_task task;
	const struct resource *resource; /* or NULL */
	uint8_t part;
	bool is_birth, follows_others;
	struct path_task waker; /* if its stack was taken, and where it was */
	struct stack_frame waker_frame;
};

/* One thing that a thread did or waited for. */
struct path_finding {
	struct path_task task;
	uint32_t thread_count; /* more than 1 for threads of like names; 0 for a program's many */
	uint8_t part;
	bool has_timed_out, was_busy;
	const struct resource *resource, *lock; /* or NULL */
	/* Who held the CPU, or an untraced waker; and whether that explains most of the time. */
	struct path_task other;
	bool is_behind_untraced, other_is_main;
	struct stack_frame frame; /* with no function, if none stands out */
	double function_percent;
	const struct name *span; /* of which one instance is about as long as this; or NULL */
	uint64_t span_ns;
	uint64_t ns;
};

/* The same with nothing that differs between runs, such as ids and addresses. */
struct path_item {
	uint64_t key, ns;
	char thread[THREAD_NAME_SIZE];
	uint8_t part;
	uint8_t kind; /* of its resource, or RESOURCE_KINDS */
	char resource[ITEM_RESOURCE_SIZE];
};

struct path_summary {
	const struct name *name; /* NULL if the subjects' names differ */
	uint8_t kind;		 /* enum subject_kind */
	uint64_t count, total_ns;
	bool is_partial; /* so the subjects took longer */
	struct split time;
	struct path_link chain[MAX_CHAIN]; /* that leads to the first finding */
	struct path_finding findings[MAX_FINDINGS];
	struct path_item items[MAX_PATH_ITEMS];
	size_t link_count, finding_count, item_count; /* findings and items are largest first */
	struct arena storage;
};

struct graph;
struct path_tally;
struct waker_site;

struct path_task path_task__of(struct graph *graph, uint32_t thread);
struct path_task path_task__of_waker(struct graph *graph, const struct waker_site *site,
				     uint16_t host);

/* Fills in all but the name and the kind. It leaves any failure in the graph. */
void path_summary__fill(struct path_summary *summary, const struct path_tally *tally);

/* 0 if it has no such item. */
uint64_t path_items__ns(const struct path_item *items, size_t count, uint64_t key);

void path_summary__free(struct path_summary *summary);
