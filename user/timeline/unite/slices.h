/* A slice that several recordings saw begins with the first begin and ends with the first end. */
#pragma once

#include "timeline/unite/shared_stack.h"
#include "timeline/unite/story.h"

enum whose_slices {
	THIS_RECORDING,
	ANY_RECORDING,
};

/* These two take a begin or an end. */
void shared_slices__put(struct story *story, struct shared_stack *stack, const struct event *event);
void shared_slices__put_on_thread(struct story *story, struct shared_stack *stack,
				  const struct event *event);

/* Whether the recording in hand has any slice open here. */
bool shared_slices__are_held(const struct story *story, const struct shared_stack *stack);

/* Whether another recording has already begun this slice here. */
bool shared_slices__have_twin(const struct story *story, const struct shared_stack *stack,
			      const struct event *begin);

/* Lets go of slices. One that nobody holds then ends as unfinished, on the track of `place`. */
void shared_slices__release(struct story *story, struct shared_stack *stack, struct event place,
			    enum whose_slices whose);

void shared_slices__free(struct shared_stack *stack);
