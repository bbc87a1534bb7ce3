/* How the runs of a comparison were recorded, so that it can say what differs between its sides. */
#pragma once

#include <stdbool.h>

#include "model/header.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDES,
};

#define SETTING_COUNT 6

struct setting {
	const char *name;
	char values[SIDES][1024]; /* each different one, joined */
};

/* Adds each of the header's values that the side does not have yet. They start zeroed. */
void settings__note(struct setting settings[SETTING_COUNT], enum side side,
		    const struct trace_header *header);

bool setting__differs(const struct setting *setting);
