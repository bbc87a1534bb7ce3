#include "timeline/unite/sources.h"

#include "model/source_args.h"

void shared_sources__put(struct story *story, const struct event *event)
{
	struct live_track *track = state__track(story->state, story->host, event__track_key(event));
	uint32_t *owner = slot_of(track, story->slot.track);

	if (owner && !story__owns(story, owner))
		return;
	if (event->source->type == SOURCE_END && (!track || !track->stack.depth))
		return;
	story__emit(story, *event);
	/* A track enters the state with its first event. */
	if (!track && !story->error)
		story__owns(story, slot_of(story->state->track, story->slot.track));
}

static void end_slices(struct story *story, const struct live_track *track)
{
	const struct slice_stack *stack = &track->stack;

	while (stack->depth && !story->error) {
		struct event end = slice_stack__begin(
			stack, state__slice_at(story->state, stack, stack->depth - 1));
		struct arg args[MAX_ARGS];
		struct source_event source = source__unfinished_end(
			end.source, arg__text(NAME_UNFINISHED, "the recording ended"), args);

		end.source = &source;
		story__emit(story, end);
	}
}

void shared_sources__end_thread(struct story *story, const struct live_thread *thread)
{
	for (const struct live_track *track = thread->tracks; track; track = track->next_of_thread)
		end_slices(story, track);
}

void shared_sources__leave(struct story *story)
{
	const struct live_track *track;

	TAILQ_FOREACH (track, &story->state->hosts[story->host].tracks, link) {
		uint32_t *owner = slot_of(track, story->slot.track);

		if (*owner != story__as_owner(story))
			continue;
		end_slices(story, track);
		*owner = NO_OWNER;
	}
}
