/* The thread that interleaves the rings' records with a surveyor's, and feeds the stitcher. */
#pragma once

#include "live/capture/drain.h"
#include "live/capture/surveyor.h"
#include "live/stacks/stage.h"
#include "model/state.h"

/* The caller keeps all that this points to, until the collector is destroyed. */
struct collector_config {
	struct drain_config drain;	  /* without its interleaver */
	struct stitcher_config stitching; /* without its sinks */
	struct surveyor *surveyor;
	struct stack_stage *stack_stage; /* or NULL */
	struct sink sink;		 /* unless the stack stage takes the events */
	const struct state *state;	 /* that the sink follows, or NULL */
	int failure_fd;			 /* an eventfd to signal */
};

struct collector;

/* Recording has begun when this returns 0. The caller destroys the collector either way. */
int collector__start(const struct collector_config *config, struct collector **collector);
int collector__stop(struct collector *collector);
struct capture_totals collector__totals(struct collector *collector);
void collector__destroy(struct collector *collector);
