/* Functions, USDT pairs and marked spans, as slices that nest on a thread or a goroutine. */
#pragma once

#include "base/text.h"
#include "live/stitch/slices.h"

/*
 * Stack pointers never rise from the bottom frame to the top one. A span that is no function has
 * the place of the frame below it.
 */
struct span_frame {
	const struct name *name;
	uint8_t kind;
	uint64_t begin_ts; /* or 0 if it is not shown */
	uint64_t kernel_start_ts;
	struct frame_place {
		uint64_t stack_pointer, return_address;
		const struct probe_info *function;
	} place;
};

/* A stack, and the thread that runs it just now. */
struct span_owner {
	struct thread *thread;
	struct span_stack *stack;
	uint64_t goroutine;
};

struct probe_args {
	struct arg items[PROBE_INFO_ARGS];
	char texts[MAX_PROBE_TEXTS][CLEAN_SIZE(PROBE_TEXT_SIZE)];
};

static inline size_t spans__depth(const struct span_owner *owner)
{
	return owner->stack->frames.count;
}

static inline struct span_frame *spans__frame(const struct span_owner *owner, size_t index)
{
	return &owner->stack->frames.items[index];
}

/* NULL if no span is open. */
static inline struct span_frame *spans__top(const struct span_owner *owner)
{
	return spans__depth(owner) ? vector__last(&owner->stack->frames) : NULL;
}

/* Gives the event the arguments that a probe has read. `args` is their storage. */
void spans__describe_args(const struct probe_info *probe, const struct record_probe *record,
			  struct probe_args *args, struct event *event);

/* `record` is NULL for a mark. Returns whether the frame was pushed. */
bool spans__begin(struct stitcher *stitcher, struct span_owner *owner, struct span_frame frame,
		  const struct record_probe *record);
/* `exit` is the record that ends a function, or NULL. */
void spans__end_top(struct stitcher *stitcher, struct span_owner *owner,
		    const struct record_probe *exit);
/* Returns whether a span of that name was open. */
bool spans__end_named(struct stitcher *stitcher, struct span_owner *owner, enum slice_kind kind,
		      const struct name *name);
void spans__abandon_above(struct stitcher *stitcher, struct span_owner *owner, size_t depth,
			  enum unfinished why);

void spans__mark(struct stitcher *stitcher, struct thread *thread, bool begins,
		 const struct name *name);
/* Does what had to wait for the end of the thread's syscall. */
void spans__after_call(struct stitcher *stitcher, struct thread *thread);
/* Ends the thread's call and all its spans. */
void spans__abandon(struct stitcher *stitcher, struct thread *thread, enum unfinished why);
void spans__abandon_goroutines(struct stitcher *stitcher, struct thread *thread,
			       enum unfinished why);
void spans__free_goroutine(void *stack);
