/* Finds the threads that wait for each other, and that nobody else can free. */
#pragma once

#include "commands/stuck/scene.h"

/* After holders__find. Deadlocks come first, each from its lowest tid. Gives 0 or -ENOMEM. */
int wait_rings__find(struct scene *scene);
