/* A task lives until the last recording that knows it has seen it end. */
#pragma once

#include "timeline/unite/story.h"

void shared_tasks__fork(struct story *story, const struct event *event);
void shared_tasks__process(struct story *story, const struct event *event);
void shared_tasks__thread(struct story *story, const struct event *event);
void shared_tasks__end(struct story *story, const struct event *event);

/* The recording in hand lets go of all its threads. */
void shared_tasks__leave(struct story *story);
void shared_tasks__free(struct story *story);
