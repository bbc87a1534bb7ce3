/* One look at some tasks: a capture that hooks nothing, and ends as soon as it has begun. */
#pragma once

#include "commands/stuck/scene.h"
#include "live/capture/config.h"

/* Adds the threads that `config` selects and the scene lacks. Prints any failure. */
int look__take(struct scene *scene, const struct capture_config *config, bool at_targets);
