#include "live/stacks/kernel_frames.h"

#include <string.h>

#include "base/util.h"
#include "model/event.h"

static void load_kernel_symbols(struct symbol_table *symbols)
{
	AUTO_FCLOSE FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024], *rest;

	while (file && fgets(line, sizeof(line), file)) {
		struct symbol symbol = { .address = strtoull(line, &rest, 16) };

		if (!symbol.address || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
			continue;
		symbol.name = rest + 3;
		symbol_table__add(symbols, symbol, strcspn(symbol.name, " \t\n"));
	}
	symbol_table__sort(symbols);
}

static const char *kernel_name(const struct kernel_frames *kernel, uint64_t address)
{
	const struct symbol *symbol = symbol_table__find(&kernel->symbols, address);

	return symbol ? symbol->name : KERNEL_MODULE;
}

/* A block's or a waker's stack is taken inside the tracer, whose own frames are of no interest. */
static size_t count_tracer_frames(const struct kernel_frames *kernel,
				  const struct record_stack *stack, size_t depth)
{
	const char *hooked = stack->head.flags & STACK_OF_WAKER ? "try_to_wake_up" : "__schedule";

	for (size_t i = 0; (stack->head.flags & (STACK_OF_BLOCK | STACK_OF_WAKER)) && i < depth;
	     i++)
		if (strcmp(kernel_name(kernel, stack->kernel[i] - 1), hooked) == 0)
			return i;
	return 0;
}

bool kernel_frames__add(struct kernel_frames *kernel, const struct record_stack *stack,
			struct buffer *resolved)
{
	size_t depth = MIN(stack->head.small, MAX_KERNEL_FRAMES);
	bool stored = true;

	if (depth && !kernel->has_symbols) {
		load_kernel_symbols(&kernel->symbols);
		kernel->has_symbols = true;
	}
	for (size_t i = count_tracer_frames(kernel, stack, depth); i < depth && stored; i++) {
		/* A return address lies just past its call, which may end the function. */
		uint64_t address = i ? stack->kernel[i] - 1 : stack->kernel[i];

		stored = resolved_stack__add(resolved,
					     &(struct named_frame){ kernel_name(kernel, address),
								    .module = KERNEL_MODULE });
	}
	return stored;
}

void kernel_frames__free(struct kernel_frames *kernel)
{
	symbol_table__free(&kernel->symbols);
}
