/* The signals that end a recording, read from a descriptor. */
#pragma once

#include "launch/command.h"

/* Call it before any thread starts. A signal that is ignored, as under nohup, stays so. */
int signals__open(void);

/* Reads what is pending, passing TERM on to the command. Returns whether one asked to stop. */
bool signals__handle(int fd, const struct command *command);
