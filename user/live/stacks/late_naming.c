#include "live/stacks/late_naming.h"

#include <poll.h>
#include <sys/syscall.h>

#include "base/util.h"
#include "live/stacks/native_frames.h"
#include "model/event.h"

#define MAX_EXIT_WAIT_NS (1500 * NS_PER_MS)

struct waiting_process {
	struct jit_code *code;
	struct held_stacks held;
	bool was_hurried;
};

static const struct resolved_stack *head_of(struct bytes stack)
{
	return (const void *)stack.data;
}

/* A blocked thread's code stays in place until the block ends, and by then more is known of it. */
static uint64_t time_of(struct bytes stack)
{
	const struct sample_facts *facts = &head_of(stack)->facts;

	return facts->at_ns + (facts->kind == SAMPLE_BLOCKED ? facts->weight_ns : 0);
}

static struct bytes name_generated_code(struct late_naming *late, const struct jit_code *code,
					struct bytes stack)
{
	struct jit_tally *tally = &late->tallies[code->files.style.runtime];
	bool stored = resolved_stack__begin(&late->renamed, &head_of(stack)->facts);
	const char *at = head_of(stack)->frames;

	for (uint32_t i = 0; i < head_of(stack)->depth && stored; i++) {
		struct named_frame frame;

		at = resolved_stack__read(at, &frame);
		if (frame.awaits == AWAITS_RUNTIME) {
			if (jit_code__name(code, frame.address, time_of(stack), &frame))
				tally->named++;
			else
				tally->unknown++;
			frame.awaits = AWAITS_NOTHING;
		}
		stored = resolved_stack__add(&late->renamed, &frame);
	}
	return stored ? bytes__of(&late->renamed) : stack;
}

static struct bytes name_from_debug_files(struct late_naming *late, struct bytes stack)
{
	bool stored = resolved_stack__begin(&late->renamed, &head_of(stack)->facts);
	const char *at = head_of(stack)->frames;

	for (uint32_t i = 0; i < head_of(stack)->depth && stored; i++) {
		const struct known_code *code = NULL;
		struct named_frame frame;

		at = resolved_stack__read(at, &frame);
		if (frame.awaits == AWAITS_DEBUG_FILE)
			code = fetched_files__find(&late->debug_files, late->config.debug_fetcher,
						   &frame);
		stored =
			code ? native_frames__add_known(code, frame.module,
							late->config.withhold_paths, &late->renamed)
			     : resolved_stack__add(&late->renamed, &frame);
	}
	return stored ? bytes__of(&late->renamed) : stack;
}

static bool must_hurry(const struct late_naming *late)
{
	return late->config.patience && late->config.patience->has_run_out;
}

static bool is_due(const struct late_naming *late, struct bytes stack)
{
	return time_of(stack) <= late->due_ns || late->has_ended || must_hurry(late);
}

static void follow(struct late_naming *late, struct jit_code *code, uint64_t now)
{
	struct waiting_process *process = idmap__get(&late->by_code, (uintptr_t)code);
	struct bytes oldest =
		process ? held_stacks__peek(&process->held, &late->store) : (struct bytes){ 0 };

	code->files.style.withholds_files = late->config.withhold_paths;
	jit_code__follow(code, oldest.size ? time_of(oldest) : now);
}

static struct waiting_process *need_process(struct late_naming *late, struct jit_code *code)
{
	struct waiting_process *process = idmap__get(&late->by_code, (uintptr_t)code);

	if (process || vector__reserve(&late->processes, 1))
		return process;
	process = idmap__put_new(&late->by_code, (uintptr_t)code, sizeof(*process));
	if (process) {
		process->code = jit_code__share(code);
		late->processes.items[late->processes.count++] = process;
	}
	return process;
}

static void free_process(void *pointer)
{
	struct waiting_process *process = pointer;

	jit_code__release(process->code);
	held_stacks__free(&process->held);
	free(process);
}

static struct bytes hold_for_runtime(struct late_naming *late, struct jit_code *code,
				     struct bytes stack)
{
	struct waiting_process *process;

	if (!code || !(head_of(stack)->awaited & AWAITS_RUNTIME))
		return stack;
	follow(late, code, time_of(stack));
	if (is_due(late, stack) || jit_code__is_settled(code, time_of(stack)))
		return name_generated_code(late, code, stack);
	process = need_process(late, code);
	if (process && held_stacks__add(&process->held, &late->store, stack))
		return (struct bytes){ 0 };
	return name_generated_code(late, code, stack);
}

static struct bytes hold_for_debug_files(struct late_naming *late, struct bytes stack)
{
	if (stack.size && late->config.debug_fetcher &&
	    (head_of(stack)->awaited & AWAITS_DEBUG_FILE) &&
	    (late->has_ended || !is_due(late, stack)) &&
	    held_stacks__add(&late->for_debug_files, &late->store, stack))
		return (struct bytes){ 0 };
	return stack;
}

struct bytes late_naming__add(struct late_naming *late, struct jit_code *code, struct bytes stack)
{
	return hold_for_debug_files(late, hold_for_runtime(late, code, stack));
}

/* The map may have come since the last search. */
static void look_once_in_a_hurry(const struct late_naming *late, struct waiting_process *process)
{
	if (!must_hurry(late) || process->was_hurried || process->code->files.ended_ns)
		return;
	process->was_hurried = true;
	jit_code__look(process->code);
}

static struct bytes next_of_runtimes(struct late_naming *late)
{
	while (late->next_process < late->processes.count) {
		struct waiting_process **place = &late->processes.items[late->next_process];
		struct waiting_process *process = *place;
		struct bytes stack = held_stacks__peek(&process->held, &late->store);

		if (!stack.size) {
			*place = *vector__pop(&late->processes);
			free_process(idmap__remove(&late->by_code, (uintptr_t)process->code));
		} else if (is_due(late, stack) ||
			   jit_code__is_settled(process->code, time_of(stack))) {
			look_once_in_a_hurry(late, process);
			held_stacks__pop(&process->held);
			return name_generated_code(late, process->code, stack);
		} else {
			late->next_process++;
		}
	}
	return (struct bytes){ 0 };
}

bool late_naming__next(struct late_naming *late, struct bytes *stack)
{
	*stack = next_of_runtimes(late);
	if (stack->size) {
		*stack = hold_for_debug_files(late, *stack);
		return true;
	}
	*stack = held_stacks__peek(&late->for_debug_files, &late->store);
	if (!stack->size || !is_due(late, *stack))
		return false;
	held_stacks__pop(&late->for_debug_files);
	if (late->has_ended)
		*stack = name_from_debug_files(late, *stack);
	return true;
}

void late_naming__pass_time(struct late_naming *late, uint64_t now)
{
	const struct naming_patience *patience = late->config.patience;

	vector__for_each (&late->processes, process)
		follow(late, (*process)->code, now);
	if (patience && patience->longest_wait_ns && now > patience->longest_wait_ns)
		late->due_ns = now - patience->longest_wait_ns;
	late->next_process = 0;
}

void late_naming__end_process(struct late_naming *late, struct jit_code *code, uint64_t now)
{
	if (!idmap__get(&late->by_code, (uintptr_t)code))
		return;
	code->files.ended_ns = now;
	jit_code__look(code);
	late->next_process = 0;
}

/* A JVM that was interrupted along with weft writes its map only as it exits. */
static void wait_for_exit(const struct jit_code *code, uint64_t deadline)
{
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, code->files.process.pid, 0);
	uint64_t now = clock__now(CLOCK_MONOTONIC);

	if (pidfd >= 0 && now < deadline)
		poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1,
		     (int)((deadline - now) / NS_PER_MS));
}

void late_naming__end(struct late_naming *late)
{
	const struct naming_patience *patience = late->config.patience;
	uint64_t deadline = clock__now(CLOCK_MONOTONIC) + MAX_EXIT_WAIT_NS;

	vector__for_each (&late->processes, process) {
		struct jit_code *code = (*process)->code;

		if (code->files.ended_ns)
			continue;
		if (patience && patience->targets_are_due &&
		    code->files.style.runtime == RUNTIME_JVM)
			wait_for_exit(code, deadline);
		jit_code__look(code);
	}
	late->has_ended = true;
	late->next_process = 0;
}

bool late_naming__holds_any(const struct late_naming *late)
{
	return late->processes.count || late->for_debug_files.count;
}

uint64_t late_naming__conclude(const struct late_naming *late)
{
	for (int runtime = 0; late->config.gives_advice && runtime < JIT_RUNTIMES; runtime++)
		jit_runtime__advise(runtime, late->tallies[runtime]);
	return late->store.lost;
}

void late_naming__free(struct late_naming *late)
{
	idmap__clear(&late->by_code, free_process);
	vector__free(&late->processes);
	held_stacks__free(&late->for_debug_files);
	fetched_files__free(&late->debug_files);
	stack_store__free(&late->store);
	buffer__free(&late->renamed);
}
