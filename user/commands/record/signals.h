/*
 * The signals that end a recording or ask for a dump. They have a thread of their own until the
 * process ends, so that a second one ends weft whatever the other threads are stuck in.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * Gives a descriptor that a signal makes readable, SIGCHLD included, and that stays open. Call it
 * before any thread but an errand's starts. A signal that is ignored, as under nohup, stays so.
 */
int signals__watch(void);

/* From now on TERM is passed on to this child, and so is one that came before. */
int signals__pass_term_to(pid_t child);

struct signal_requests {
	bool stop, dump;
};

/* What was asked for since the last call. */
struct signal_requests signals__take(void);

/* While this is on, one signal that would ask to stop is only noted, to end some optional work. */
void signals__divert_stop(bool diverts);
bool signals__stop_was_diverted(void);
