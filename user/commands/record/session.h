/* One run of `weft record`: wires capture to the writer, and sees COMMAND through. */
#pragma once

#include "commands/record/record_options.h"

/* Returns the exit status. */
int session__run(struct record_options *options);
