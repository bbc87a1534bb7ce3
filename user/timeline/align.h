/* Puts the recordings on one clock: the boot clock of the first. */
#pragma once

#include "timeline/plan.h"

/* Sorts the pieces, finds their hosts, and lines them up. */
int align__pieces(struct plan *plan);

/* Moves everything so that no time is negative, and completes the headers. */
int align__finish(struct plan *plan);
