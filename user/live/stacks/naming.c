#include "live/stacks/naming.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "live/stacks/unwind.h"
#include "model/event.h"
#include "symbols/demangle.h"

/* With MAX_STACK_DEPTH frames, a sample's names must still fit in a chunk. */
#define MAX_FRAME_TEXT 200
#define UNKNOWN "[unknown]"

struct namer namer__create(bool use_unwind_tables, bool withhold_paths)
{
	return (struct namer){ .use_unwind_tables = use_unwind_tables,
			       .withhold_paths = withhold_paths };
}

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
	symbol_table__sort(symbols, false);
}

static bool add_frame(struct buffer *result, const char *function, const char *module,
		      const char *build_id)
{
	const char *texts[] = { function, module, build_id };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		char *space = buffer__reserve(result, MAX_FRAME_TEXT);

		if (!space)
			return false;
		result->size += text__clean_into(space, MAX_FRAME_TEXT, texts[i]) + 1;
	}
	((struct resolved_stack *)result->data)->depth++;
	return true;
}

static const char *kernel_name(const struct namer *namer, uint64_t address)
{
	const struct symbol *symbol = symbol_table__find(&namer->kernel_symbols, address);

	return symbol ? symbol->name : KERNEL_MODULE;
}

/* A block's stack is taken inside the tracer, whose own frames are of no interest. */
static size_t count_tracer_frames(const struct namer *namer, const struct record_stack *stack,
				  size_t depth)
{
	for (size_t i = 0; (stack->head.flags & STACK_OF_BLOCK) && i < depth; i++)
		if (strcmp(kernel_name(namer, stack->kernel[i] - 1), "__schedule") == 0)
			return i;
	return 0;
}

static bool add_kernel_frames(struct namer *namer, const struct record_stack *stack)
{
	size_t depth = MIN(stack->head.small, MAX_KERNEL_FRAMES);
	bool stored = true;

	if (depth && !namer->has_kernel_symbols) {
		load_kernel_symbols(&namer->kernel_symbols);
		namer->has_kernel_symbols = true;
	}
	for (size_t i = count_tracer_frames(namer, stack, depth); i < depth && stored; i++) {
		/* A return address lies just past its call, which may end the function. */
		uint64_t address = i ? stack->kernel[i] - 1 : stack->kernel[i];

		stored = add_frame(&namer->result, kernel_name(namer, address), KERNEL_MODULE, "");
	}
	return stored;
}

/* Code with no symbol is named after its file, so that it makes one box in a flame graph. */
static bool add_user_frame(struct namer *namer, struct address_space *space, uint64_t address,
			   uint64_t now_ns)
{
	const struct mapped_code *code = address_space__find(space, address);
	uint64_t in_binary;
	struct binary *binary =
		address_space__binary_at(&namer->spaces, space, address, &in_binary);
	const struct symbol *symbol =
		binary ? symbol_table__find(binary__symbols(binary), in_binary) : NULL;
	const char *name = symbol ? symbol->name : NULL;
	const char *module = code && code->module ? code->module->path : NULL;
	AUTO_FREE char *plain = name ? demangle(name, false) : NULL;
	char fallback[MAX_FRAME_TEXT];

	if (!binary && space) {
		name = jit_map__find(&space->jit, &space->process, address, now_ns);
		if (name)
			module = "[jit]";
	}
	if (!module)
		return add_frame(&namer->result, UNKNOWN, UNKNOWN, "");
	snprintf(fallback, sizeof(fallback), module[0] == '[' ? "%s" : "[%s]", basename(module));
	if (plain)
		name = plain;
	return add_frame(&namer->result, name ? name : fallback,
			 namer->withhold_paths ? basename(module) : module,
			 binary ? binary->build_id : "");
}

/* Moves each return address into its call. Returns how many come before one that is in no code. */
static size_t step_back_into_calls(const struct address_space *space, uint64_t *addresses,
				   size_t count)
{
	for (size_t i = 1; i < count; i++) {
		addresses[i]--;
		if (!address_space__find(space, addresses[i]))
			return i;
	}
	return count;
}

const struct buffer *namer__resolve(struct namer *namer, const struct sample_facts *facts,
				    const struct record_stack *stack)
{
	struct address_space *space = idmap__get(&namer->spaces.by_pid, facts->pid);
	struct resolved_stack head = { .facts = *facts };
	uint64_t addresses[MAX_STACK_DEPTH - MAX_KERNEL_FRAMES];
	size_t count = MIN(stack->user_size / sizeof(uint64_t), ARRAY_SIZE(addresses));
	bool stored;

	namer->result.size = 0;
	stored = !buffer__append(&namer->result, &head, offsetof(struct resolved_stack, texts)) &&
		 add_kernel_frames(namer, stack);
	if (stack->head.flags & STACK_IS_COPY) {
		count = unwind(&namer->spaces, space, stack, namer->use_unwind_tables, addresses,
			       ARRAY_SIZE(addresses));
	} else {
		memcpy(addresses, stack->user, count * sizeof(uint64_t));
		count = step_back_into_calls(space, addresses, count);
	}
	for (size_t i = 0; i < count && stored; i++)
		stored =
			add_user_frame(namer, space, addresses[i], facts->at_ns + facts->weight_ns);
	if (stored && !((struct resolved_stack *)namer->result.data)->depth)
		stored = add_frame(&namer->result, UNKNOWN, UNKNOWN, "");
	modules__trim(&namer->spaces.modules);
	return stored ? &namer->result : NULL;
}

void namer__free(struct namer *namer)
{
	address_spaces__free(&namer->spaces);
	symbol_table__free(&namer->kernel_symbols);
	buffer__free(&namer->result);
}
