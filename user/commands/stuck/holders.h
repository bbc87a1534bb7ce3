/* Finds who can end each wait. */
#pragma once

#include "commands/stuck/scene.h"

/*
 * Reads every waiter's call first, and the holders after that. So if no thread of a ring has run by
 * the time that it is checked, all that was read was true at one moment. A holder that the scene
 * lacks is added as a process that has not been looked at. Gives 0 or -ENOMEM.
 */
int holders__find(struct scene *scene, bool searches_everywhere);
