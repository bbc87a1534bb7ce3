/*
 * The stage after the stitcher, with --stacks. It passes events on, gives stacks to the resolver,
 * and adds each to the events once it has names. One thread uses both of its sinks.
 */
#pragma once

#include "live/stacks/late_naming.h"
#include "live/stacks/stack_sink.h"
#include "live/totals.h"

struct stack_stage_config {
	bool use_unwind_tables;
	struct late_naming_config naming;
	struct names *names;
	struct sink sink;
};

struct stack_stage;

int stack_stage__create(const struct stack_stage_config *config, struct stack_stage **stage);
void stack_stage__destroy(struct stack_stage *stage);

struct stack_sink *stack_stage__stacks(struct stack_stage *stage);
struct sink stack_stage__events(struct stack_stage *stage);

/* Adds what it has emitted and lost itself. */
void stack_stage__add_totals(const struct stack_stage *stage, struct capture_totals *totals);
