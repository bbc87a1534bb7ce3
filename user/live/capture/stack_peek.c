#include "live/capture/stack_peek.h"

#include <string.h>

#include "base/errand.h"
#include "base/proc.h"
#include "base/util.h"
#include "live/left_out.h"
#include "live/stacks/python_reader.h"

struct stack_peek {
	struct record_stack *stack;
	struct buffer codes;
};

/* As in the kernel, the copy ends with the last page that can be read. */
static void copy_user_stack(struct record_stack *stack)
{
	size_t wanted = MIN(stack->user_size, MAX_STACK_COPY);

	stack->user_size = (uint32_t)wanted;
	if (proc__read_memory(stack->visible_tid, stack->sp, stack->user, wanted))
		return;
	for (stack->user_size = 0; stack->user_size < wanted;) {
		uint64_t at = stack->sp + stack->user_size;
		size_t step = MIN(wanted - stack->user_size, STACK_PAGE - at % STACK_PAGE);

		if (!proc__read_memory(stack->visible_tid, at, stack->user + stack->user_size,
				       step))
			return;
		stack->user_size += (uint32_t)step;
	}
}

static void read_stack(void *data)
{
	struct stack_peek *peek = data;
	struct target_memory memory = { proc__read_memory, peek->stack->visible_tid };

	copy_user_stack(peek->stack);
	python_reader__walk(memory, peek->stack, &peek->codes);
}

static void discard(void *data)
{
	struct stack_peek *peek = data;

	free(peek->stack);
	buffer__free(&peek->codes);
}

void stack_peek__fill(struct record_stack *stack, struct buffer *codes)
{
	static const struct errand_kind kind = { read_stack, discard, MEMORY_PATIENCE_NS };
	struct stack_peek peek = { .stack = stack->pc ? malloc(sizeof(*stack)) : NULL };
	uint64_t subject = (uint64_t)stack->visible_tid << 32 ^ stack->sp;
	enum errand_outcome outcome;

	if (peek.stack)
		memcpy(peek.stack, stack, STACK_HEAD_SIZE);
	stack->user_size = stack->python_depth = 0;
	if (!peek.stack)
		return;
	outcome = errand__run(&kind, subject, &peek, sizeof(peek));
	if (outcome == ERRAND_STUCK) {
		left_out__stuck_read("the stack of task %u", stack->visible_tid);
		return;
	}
	if (outcome == ERRAND_DONE) {
		memcpy(stack, peek.stack, STACK_SIZE(peek.stack));
		buffer__append(codes, peek.codes.data, peek.codes.size);
	}
	discard(&peek);
}
