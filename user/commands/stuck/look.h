/* One look at some tasks: a capture that hooks nothing, and ends as soon as it has begun. */
#pragma once

#include "commands/stuck/scene.h"
#include "live/capture/capture.h"

/* Adds the threads that the capture selects and the scene lacks. Prints any failure. */
int look__take(struct scene *scene, struct capture *capture, bool at_targets);
