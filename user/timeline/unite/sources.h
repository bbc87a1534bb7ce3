/* A source's track comes from one recording at a time. */
#pragma once

#include "timeline/unite/story.h"

void shared_sources__put(struct story *story, const struct event *event);

/* Ends the slices that are open on the thread's tracks. */
void shared_sources__end_thread(struct story *story, const struct live_thread *thread);

/* Ends the slices on the tracks of the recording in hand, and frees those for another. */
void shared_sources__leave(struct story *story);
