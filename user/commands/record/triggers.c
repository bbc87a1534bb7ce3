#include "commands/record/triggers.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"
#include "model/moment.h"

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
	       (text__starts_with(name, SYSCALL_PREFIX) &&
		fnmatch(trigger->pattern, name + strlen(SYSCALL_PREFIX), 0) == 0);
}

/* Of several, the one with the shortest time. */
static const struct trigger *find_trigger(struct trigger_watch *watch, const struct name *name)
{
	struct trigger *triggers = watch->triggers->items;
	uint32_t *number = vector__reach(&watch->by_name, name->id);

	if (!number)
		return NULL;
	if (*number == NOT_YET_KNOWN) {
		*number = NO_TRIGGER;
		for (uint32_t i = 0; i < watch->triggers->count; i++) {
			if (!matches(&triggers[i], name->text))
				continue;
			triggers[i].has_matched = true;
			if (*number == NO_TRIGGER || triggers[i].ns < triggers[*number - 1].ns)
				*number = i + 1;
		}
	}
	return *number == NO_TRIGGER ? NULL : &triggers[*number - 1];
}

/* A slice's slot is the firing that it would cause. Its time is 0 with no trigger, or once due. */
static void check(struct trigger_watch *watch, struct firing *open, uint64_t now)
{
	if (open->ts && open->ts <= now) {
		if (!watch->fired.ts)
			watch->fired = *open;
		open->ts = 0;
	} else if (open->ts) {
		watch->next_deadline = MIN(watch->next_deadline, open->ts);
	}
}

static void on_begin(struct trigger_watch *watch, const struct event *event)
{
	struct firing *open = slot_of(watch->state->slice, watch->slot.slice);

	open->name = event->slice.name;
	open->tid = event->slice.lane ? 0 : event->tid;
	open->trigger = find_trigger(watch, open->name);
	open->ts = open->trigger ? event->ts + open->trigger->ns : 0;
	check(watch, open, event->ts);
}

static void check_stack(struct trigger_watch *watch, const struct slice_stack *stack, uint64_t now)
{
	for (uint32_t i = 0; i < stack->depth; i++)
		check(watch, slot_of(state__slice_at(watch->state, stack, i), watch->slot.slice),
		      now);
}

static void check_all(struct trigger_watch *watch, uint64_t now)
{
	const struct live_thread *thread;
	const struct live_track *track;

	watch->next_deadline = UINT64_MAX;
	TAILQ_FOREACH (thread, &watch->state->hosts[0].threads, link)
		check_stack(watch, &thread->stack, now);
	TAILQ_FOREACH (track, &watch->state->hosts[0].tracks, link)
		check_stack(watch, &track->stack, now);
}

static int consume(void *context, const struct event *event)
{
	struct trigger_watch *watch = context;

	if (event->kind == EVENT_SLICE_BEGIN)
		on_begin(watch, event);
	else if (event->kind == EVENT_SLICE_END && watch->state->slice)
		check(watch, slot_of(watch->state->slice, watch->slot.slice), event__moment(event));
	else if (event->kind == EVENT_WATERMARK && event->ts >= watch->next_deadline)
		check_all(watch, event->ts);
	return 0;
}

struct trigger_watch trigger_watch__init(const struct trigger_vector *triggers, struct state *state)
{
	struct slot_sizes sizes = { .slice = sizeof(struct firing) };

	return (struct trigger_watch){ .triggers = triggers,
				       .state = state,
				       .slot = state__claim(state, sizes, SLICES_WITHOUT_ARGS) };
}

struct sink trigger_watch__sink(struct trigger_watch *watch)
{
	return (struct sink){ consume, watch };
}

void trigger_watch__free(struct trigger_watch *watch)
{
	vector__free(&watch->by_name);
}
