/* Holds the stacks that have frames which await a name, until those are known or time is up. */
#pragma once

#include "live/stacks/fetched_files.h"
#include "live/stacks/held_stacks.h"
#include "live/stacks/jit/code.h"
#include "live/stacks/patience.h"

struct late_naming_config {
	bool withhold_paths;
	bool gives_advice;
	const struct naming_patience *patience;	   /* or NULL */
	const struct debug_fetcher *debug_fetcher; /* or NULL */
};

/* With its config set and the rest zeroed, it holds nothing. */
struct late_naming {
	struct late_naming_config config;
	struct stack_store store;
	VECTOR(struct waiting_process *) processes;
	struct idmap by_code;
	size_t next_process; /* those before it have nothing ready */
	uint64_t due_ns;     /* stacks up to then wait no longer */
	bool has_ended;
	struct held_stacks for_debug_files;
	struct fetched_files debug_files;
	struct jit_tally tallies[JIT_RUNTIMES];
	struct buffer renamed;
};

/*
 * Stacks are given and taken as bytes that hold a struct resolved_stack. One that is returned lasts
 * until the next call, and a size of 0 stands for none.
 */

/* Returns the stack with its names, unless it must wait. `code` is its process's, or NULL. */
struct bytes late_naming__add(struct late_naming *late, struct jit_code *code, struct bytes stack);

/*
 * Takes up a stack that has waited, and gives it unless it must wait for something else. Returns
 * false if none is ready, until one of the three calls below.
 */
bool late_naming__next(struct late_naming *late, struct bytes *stack);

void late_naming__pass_time(struct late_naming *late, uint64_t now);
void late_naming__end_process(struct late_naming *late, struct jit_code *code, uint64_t now);
void late_naming__end(struct late_naming *late);

bool late_naming__holds_any(const struct late_naming *late);

/* After the last stack: advises on what stayed unknown. Returns how many stacks were lost. */
uint64_t late_naming__conclude(const struct late_naming *late);

void late_naming__free(struct late_naming *late);
