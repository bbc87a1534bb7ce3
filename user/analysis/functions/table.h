/* Stacks added up by function, in bounded memory. */
#pragma once

#include "base/idmap.h"
#include "base/vector.h"
#include "model/frame.h"

#define MAX_FUNCTIONS 65536

/* The value with the most time. */
struct leader {
	uint64_t value, ns;
};

enum function_facet {
	FACET_LINE,
	FACET_CALLEE, /* the address of its name */
	FACET_BLOCKED_LINE,
	FACET_WAIT, /* enum resource_kind */
	FACETS,
};

/*
 * A stack's time is one function's *own*: that of the frame that frames__choose names. So it takes
 * in the libraries and the kernel beneath it, but not the user's other functions.
 */
struct function_time {
	struct stack_frame frame; /* with no line */
	uint64_t self_ns, total_ns, blocked_ns;
	uint64_t own_ns, own_blocked_ns;
	uint64_t own_idle_ns;	       /* a share of own_blocked_ns */
	struct leader leaders[FACETS]; /* of its own time */
	uint32_t own_visits, visits;   /* runs of a thread's samples; sampling errs at their ends */
	uint64_t stamp; /* of the last stack that counted, since it may recur in one */
	uint8_t standing;
	bool can_be_own; /* it has stood as high as the chosen frame of some stack */
};

struct timed_stack {
	const struct stack_frame *frames;
	uint32_t depth;
	uint64_t ns;
	uint64_t thread; /* any number that tells threads apart */
	bool is_blocked, is_idle;
	uint8_t wait; /* enum resource_kind */
};

DEFINE_VECTOR(function_list, const struct function_time *);

struct function_table {
	size_t limit;
	bool counts_visits;
	struct idmap functions, shares;
	struct recent_visits *recent;
	uint64_t stack_count;
	uint64_t running_ns, blocked_ns, idle_ns; /* of all stacks */
	uint64_t dropped_count;			  /* at its limit it forgets the lighter half */
};

/* `limit` is at least twice MAX_STACK_DEPTH. */
static inline struct function_table function_table__empty(size_t limit)
{
	return (struct function_table){ .limit = limit };
}

/* Gives the index of the frame whose own the time is, or -ENOMEM. The stack has a frame. */
int function_table__add(struct function_table *table, const struct timed_stack *stack);

enum function_order {
	ALL_FUNCTIONS,	   /* by own time on a CPU, and then by the other times */
	RUNNING_FUNCTIONS, /* only those with own time on a CPU */
	BLOCKED_FUNCTIONS, /* only those with own blocks: the blamed first, and the idle last */
};

/* Fills an empty list, which lasts until the table changes. Prints any failure. */
int function_table__list(const struct function_table *table, enum function_order order,
			 struct function_list *list);

void function_table__free(struct function_table *table);

/* Its own blocks that may have held work up. */
static inline uint64_t function_time__held_ns(const struct function_time *function)
{
	return function->own_blocked_ns - function->own_idle_ns;
}

/* The same, but 0 for a library, and for a wait for a child or a thread, which is another's time.
 */
uint64_t function_time__blamed_ns(const struct function_time *function);

/* Its frame, at the line that leads that facet. */
static inline struct stack_frame function_time__at(const struct function_time *function,
						   enum function_facet facet)
{
	struct stack_frame frame = function->frame;

	frame.line = (uint32_t)function->leaders[facet].value;
	return frame;
}

/* What most of its own time on a CPU went to, or NULL if no one callee has half. */
const struct name *function_time__callee(const struct function_time *function);

/* The kind of resource that most of its own blocks were for, or NULL likewise. */
const char *function_time__wait(const struct function_time *function);
