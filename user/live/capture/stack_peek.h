/* Adds the user's part to the stack of a blocked thread, and gives up on one that is stuck. */
#pragma once

#include "base/buffer.h"
#include "records.h"

/* Takes the head that a list gave. `codes` gets what python_reader__walk() describes. */
void stack_peek__fill(struct record_stack *stack, struct buffer *codes);
