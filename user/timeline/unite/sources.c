/* A source's track comes from one recording at a time. */
#include "timeline/unite/state.h"

void shared_sources__put(struct uniter *uniter, const struct event *event)
{
	struct live_track *track =
		state__track(uniter->state, uniter->host, event__track_key(event));
	uint32_t *owner = slot_of(track, uniter->slot.track);

	if (owner && !uniter__owns(uniter, owner))
		return;
	if (event->source->type == SOURCE_END && (!track || !track->stack.depth))
		return;
	uniter__emit(uniter, *event);
	/* A track enters the state with its first event. */
	if (!track && !uniter->error)
		uniter__owns(uniter, slot_of(uniter->state->track, uniter->slot.track));
}

static void end_slices(struct uniter *uniter, const struct live_track *track)
{
	const struct slice_stack *stack = &track->stack;

	while (stack->depth && !uniter->error) {
		struct event end = slice_stack__begin(
			stack, state__slice_at(uniter->state, stack, stack->depth - 1));
		struct source_event source = *end.source;
		struct arg args[MAX_ARGS];

		source.arg_count = MIN(source.arg_count, MAX_ARGS - 1);
		for (uint8_t i = 0; i < source.arg_count; i++)
			args[i] = source.args[i];
		args[source.arg_count++] = arg__text(NAME_UNFINISHED, "the recording ended");
		source.args = args;
		source.type = SOURCE_END;
		source.name = NULL;
		end.source = &source;
		uniter__emit(uniter, end);
	}
}

void shared_sources__end_thread(struct uniter *uniter, const struct live_thread *thread)
{
	for (const struct live_track *track = thread->tracks; track; track = track->next_of_thread)
		end_slices(uniter, track);
}

void shared_sources__leave(struct uniter *uniter)
{
	const struct live_track *track;

	TAILQ_FOREACH (track, &uniter->state->hosts[uniter->host].tracks, link) {
		uint32_t *owner = slot_of(track, uniter->slot.track);

		if (*owner != uniter->recording + 1)
			continue;
		end_slices(uniter, track);
		*owner = NO_OWNER;
	}
}
