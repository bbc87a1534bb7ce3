/* The signals that end a recording or ask for a dump, read from a descriptor. */
#pragma once

#include "launch/command.h"

/* Call it before any thread starts. A signal that is ignored, as under nohup, stays so. */
int signals__open(void);

struct signal_wishes {
	bool stop, dump;
};

/* Reads what is pending, passing TERM on to the command. */
struct signal_wishes signals__handle(int fd, const struct command *command);
