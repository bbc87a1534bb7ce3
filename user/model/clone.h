#pragma once

#include "model/event.h"

/* A copy with all that it points to, except names, in one block to free. NULL without memory. */
struct event *event__clone(const struct event *event);
