/* A trace's stacks, sorted so that those of a thread and a time can be found. */
#pragma once

#include "analysis/path/graph.h"
#include "base/sorter.h"

#define SAMPLE_HINTS 256

/* A zeroed struct is empty. */
struct stack_samples {
	struct sorter sorter;
	struct row_file sorted;
	uint64_t count, waking_count;
	uint64_t hints[SAMPLE_HINTS]; /* where recent searches ended */
};

struct sampled_stack {
	uint32_t id, tid; /* its blob, and the thread that it is of */
	uint32_t depth;
	struct stack_frame frames[MAX_STACK_DEPTH]; /* outermost first */
};

struct sample_search {
	uint16_t host;
	uint32_t tid; /* for wakings, the thread that was woken */
	enum sample_kind kind;
	struct time_range range;
	/* `ns` is a sample's period, or as much of a block as lies in the range. */
	void (*visit)(void *context, const struct sampled_stack *stack, uint64_t ns);
	void *context;
};

void sampled_stack__read(struct sampled_stack *stack, struct graph *graph, uint32_t id);

/* All three leave any failure in the graph. */
void stack_samples__add(struct stack_samples *samples, struct graph *graph,
			const struct event *event);
void stack_samples__sort(struct stack_samples *samples, struct graph *graph);
void stack_samples__search(struct stack_samples *samples, struct graph *graph,
			   const struct sample_search *search);

void stack_samples__free(struct stack_samples *samples);
