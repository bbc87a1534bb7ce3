/* A thread's stacks come from one recording at a time. They come late, also after its end. */
#pragma once

#include "timeline/unite/story.h"

void shared_samples__put(struct story *story, struct event event);

/* Frees the threads of the recording in hand for another. */
void shared_samples__leave(struct story *story);
