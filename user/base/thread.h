#pragma once

#include <pthread.h>

/* Starts a thread under a name that shows in a whole-node trace. Prints any failure. */
int thread__start(const char *name, void *(*run)(void *), void *argument, pthread_t *thread);
