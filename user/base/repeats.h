/* Gathers warnings that differ only in the file that they are about, and in their numbers. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

#define MESSAGE_SIZE 4096

/* A zeroed struct is empty. */
struct repeats {
	VECTOR(struct repeat_group) groups;
};

/* `message` starts with `subject`, which may be empty. Returns false if there is no room. */
bool repeats__add(struct repeats *repeats, const char *message, const char *subject);

/* Gives one line for each group, in the order of their first warnings, and leaves none. */
void repeats__drain(struct repeats *repeats, void (*print)(const char *line));
