#include "commands/record/triggers.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"

#define NOT_YET_KNOWN 0
#define NO_TRIGGER UINT32_MAX
#define SYSCALL_PREFIX "sys_"

int trigger__parse(const char *text, struct trigger *trigger)
{
	const char *equals = strrchr(text, '=');

	*trigger = (struct trigger){ 0 };
	if (!equals || equals == text || (size_t)(equals - text) >= sizeof(trigger->pattern) ||
	    units__parse_time(equals + 1, &trigger->ns))
		return log__fail(EINVAL, "--trigger: '%s' is not NAME=TIME, as in fsync=100ms",
				 text);
	memcpy(trigger->pattern, text, (size_t)(equals - text));
	return 0;
}

static bool matches(const struct trigger *trigger, const char *name)
{
	return strcmp(trigger->pattern, name) == 0 || fnmatch(trigger->pattern, name, 0) == 0 ||
	       (strncmp(name, SYSCALL_PREFIX, strlen(SYSCALL_PREFIX)) == 0 &&
		fnmatch(trigger->pattern, name + strlen(SYSCALL_PREFIX), 0) == 0);
}

/* Of several, the one with the shortest time. */
static const struct trigger *find_trigger(struct trigger_watch *watch, const struct name *name)
{
	struct trigger *triggers = BUFFER_ITEMS(watch->triggers, struct trigger);
	uint32_t unknown = NOT_YET_KNOWN, *number;

	while (BUFFER_COUNT(&watch->by_name, uint32_t) <= name->id)
		if (buffer__append(&watch->by_name, &unknown, sizeof(unknown)))
			return NULL;
	number = &BUFFER_ITEMS(&watch->by_name, uint32_t)[name->id];
	if (*number == NOT_YET_KNOWN) {
		*number = NO_TRIGGER;
		for (uint32_t i = 0; i < BUFFER_COUNT(watch->triggers, struct trigger); i++) {
			if (!matches(&triggers[i], name->text))
				continue;
			triggers[i].has_matched = true;
			if (*number == NO_TRIGGER || triggers[i].ns < triggers[*number - 1].ns)
				*number = i + 1;
		}
	}
	return *number == NO_TRIGGER ? NULL : &triggers[*number - 1];
}

/* An open slice is held as the firing that it would cause, with no time if it has none left. */
static void check(struct trigger_watch *watch, struct firing *open, uint64_t now)
{
	if (open->ts && open->ts <= now) {
		watch->fired = watch->fired.ts ? watch->fired : *open;
		open->ts = 0;
	} else if (open->ts) {
		watch->next_deadline = MIN(watch->next_deadline, open->ts);
	}
}

static void free_stack(void *stack)
{
	if (stack)
		buffer__free(stack);
	free(stack);
}

static int on_slice(struct trigger_watch *watch, const struct event *event)
{
	uint64_t key = event->slice.lane
			       ? 1ULL << LANE_KEY_BITS |
					 event__lane_key(event, (uint32_t)(uintptr_t)idmap__get(
									&watch->pids, event->tid))
			       : event->tid;
	struct buffer *stack = idmap__get(&watch->stacks, key);
	struct firing open = { 0 };

	if (event->kind == EVENT_SLICE_END) {
		if (!stack)
			return 0;
		stack->size -= sizeof(open);
		check(watch, (struct firing *)(stack->data + stack->size),
		      event->slice.cut_ns ? event->slice.cut_ns : event->ts);
		if (!stack->size)
			free_stack(idmap__remove(&watch->stacks, key));
		return 0;
	}
	open.trigger = find_trigger(watch, open.name = event->slice.name);
	open.ts = open.trigger ? event->ts + open.trigger->ns : 0;
	check(watch, &open, event->ts);
	/* Slices outside the outermost that is watched need no count. */
	if (!stack && !open.trigger)
		return 0;
	if (!stack)
		stack = idmap__put_new(&watch->stacks, key, sizeof(*stack));
	return !stack || buffer__append(stack, &open, sizeof(open)) ? log__out_of_memory() : 0;
}

int trigger_watch__put(struct trigger_watch *watch, const struct event *event)
{
	struct buffer *stack;

	if (event->kind == EVENT_SLICE_BEGIN || event->kind == EVENT_SLICE_END)
		return on_slice(watch, event);
	if (event->kind == EVENT_THREAD &&
	    idmap__put(&watch->pids, event->tid, (void *)(uintptr_t)event->thread->pid))
		return log__out_of_memory();
	if (event->kind == EVENT_THREAD_END)
		idmap__remove(&watch->pids, event->tid);
	if (event->kind != EVENT_WATERMARK || event->ts < watch->next_deadline)
		return 0;
	watch->next_deadline = UINT64_MAX;
	idmap__for_each (&watch->stacks, stack)
		for (size_t i = 0; i < BUFFER_COUNT(stack, struct firing); i++)
			check(watch, &BUFFER_ITEMS(stack, struct firing)[i], event->ts);
	return 0;
}

void trigger_watch__free(struct trigger_watch *watch)
{
	idmap__clear(&watch->stacks, free_stack);
	idmap__clear(&watch->pids, NULL);
	buffer__free(&watch->by_name);
}
