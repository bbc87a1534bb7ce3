/* The arguments that were recorded with a span, packed as app_args__add packs them. */
#pragma once

#include "base/vector.h"
#include "model/state.h"

/*
 * Both add to `args` those whose names it lacks, and give 0 or -ENOMEM. Of a recorded span they are
 * a probe's arguments and result, or a mark's id. `end` is NULL if it never came.
 */
int span_args__add_recorded(struct buffer *args, const struct slice_stack *stack,
			    const struct open_slice *slice, const struct event *end);
int span_args__add_imported(struct buffer *args, struct bytes imported);

/* It holds any bytes but NUL. */
struct args_text {
	char text[160];
};

/* As `rows=500 table="users"`. What does not fit gives way to an ellipsis. */
struct args_text span_args__text(struct bytes args);

/* Those of a track's open imported slices, which the state does not follow. Zeroed is empty. */
struct args_stack {
	struct buffer bytes;
	struct u64_vector starts;
};

int args_stack__push(struct args_stack *stack, struct bytes args);

/* They last until the next push. */
struct bytes args_stack__pop(struct args_stack *stack);
void args_stack__free(struct args_stack *stack);
