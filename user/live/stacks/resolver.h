/*
 * Unwinds stacks and names their frames, on a thread of its own. One other thread tells it, in
 * time order, of processes, mappings and stacks, and never waits for it.
 */
#pragma once

#include "live/stacks/resolved_stack.h"

struct resolver;

int resolver__create(bool use_unwind_tables, bool withhold_paths, struct resolver **resolver);
void resolver__destroy(struct resolver *resolver);

void resolver__add_process(struct resolver *resolver, const struct sampled_process *process);
void resolver__remove_process(struct resolver *resolver, uint32_t pid);
void resolver__add_mapping(struct resolver *resolver, const struct record_mapping *mapping);

/* Returns false if it is too far behind to take the stack. */
bool resolver__submit(struct resolver *resolver, const struct sample_facts *facts,
		      const struct record_stack *stack, size_t size);

/* Hands over the stacks that are done. With `all`, it first waits for the rest. */
void resolver__collect(struct resolver *resolver, bool all,
		       void (*take)(void *context, const struct resolved_stack *stack),
		       void *context);
