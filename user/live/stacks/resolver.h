/*
 * Unwinds stacks and names their frames, on a thread of its own. One other thread tells it, in
 * time order, of processes, mappings and stacks, and never waits for it.
 */
#pragma once

#include "live/stacks/late_naming.h"

struct resolver;

int resolver__create(bool use_unwind_tables, const struct late_naming_config *naming,
		     struct resolver **resolver);
void resolver__destroy(struct resolver *resolver);

void resolver__add_process(struct resolver *resolver, const struct sampled_process *process);
void resolver__remove_process(struct resolver *resolver, uint32_t pid, uint64_t now);
void resolver__add_mapping(struct resolver *resolver, const struct record_mapping *mapping);
void resolver__add_code(struct resolver *resolver, uint32_t pid, const struct record_code *code);

/* Returns false if it is too far behind to take the stack. */
bool resolver__submit(struct resolver *resolver, const struct sample_facts *facts,
		      const struct record_stack *stack, size_t size);

/*
 * Says that every stack up to `now` has been submitted. Returns the time up to which all of them
 * have been collected, which stands still while any waits for a late name.
 */
uint64_t resolver__pass_time(struct resolver *resolver, uint64_t now);

struct stack_taker {
	void (*take)(void *context, const struct resolved_stack *stack);
	void *context;
};

/* Hands over the stacks that are done. With `all`, it first waits for those that can be. */
void resolver__collect(struct resolver *resolver, bool all, struct stack_taker taker);

/* Hands over every stack that is left, with what names it can get. Returns how many were lost. */
uint64_t resolver__finish(struct resolver *resolver, struct stack_taker taker);
