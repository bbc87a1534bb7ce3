/* Spells a call's arguments and its result as strace does. */
#pragma once

#include "report/print/call.h"
#include "report/print/line.h"

/* Whether the register at `index` is an argument of this call, given its other arguments. */
bool arguments__is_shown(const struct printed_call *call, size_t index);

/* Returns false if the argument was not recorded, and so shows as "?". */
bool arguments__write(struct line *line, const struct printed_call *call, size_t index);

void arguments__write_result(struct line *line, const struct printed_call *call);
