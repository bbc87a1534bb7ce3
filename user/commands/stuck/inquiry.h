/* Looks at the targets, then at whoever they wait for, and finds the rings among them all. */
#pragma once

#include "commands/stuck/scene.h"
#include "live/capture/config.h"

/* Prints any failure. */
int inquiry__run(struct scene *scene, const struct capture_config *config, bool searches_all);
