#pragma once

#include <stdio.h>

#include "model/event.h"

/* One line with every field: time, kind, tid, then key=value pairs, separated by tabs. */
void event_text__print(FILE *out, const struct event *event);
