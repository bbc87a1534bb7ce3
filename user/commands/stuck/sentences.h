/* The pieces of the text answer. */
#pragma once

#include "commands/stuck/scene.h"

/* As "worker 4411 waits for the mutex accounts, held by main 4410", and its stack below. */
void sentences__threads(const struct scene *scene, struct seen_thread *const *alike, size_t count,
			int indent);

/* As "flock 4410", with the command line if that is known. It has no line end. */
void sentences__process(const struct seen_process *process);
