/* What the formats of stacks share: which samples they take, and the names of their threads. */
#pragma once

#include "formats/format.h"
#include "model/name_history.h"

struct stack_picker {
	struct export_target target;
	const struct trace_header *headers;
	struct name_history thread_names;
	uint64_t count;
	char advice[256]; /* for a trace with none */
};

struct picked_stack {
	const struct sample *sample; /* NULL for an event that is not wanted */
	const char *host;	     /* NULL unless there are several */
	const char *thread;
};

struct stack_picker stack_picker__init(const struct export_target *target,
				       const struct trace_header *headers);

/* It needs every event. These print any failure. */
int stack_picker__take(struct stack_picker *picker, const struct event *event,
		       struct picked_stack *picked);

/* Fails if there was no stack, with advice that fits how the trace was recorded. */
int stack_picker__check(const struct stack_picker *picker);

void stack_picker__free(struct stack_picker *picker);
