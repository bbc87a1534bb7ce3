/* Short lists of the threads, or the kinds of interrupt, behind the most waiting. */
#pragma once

#include "model/state.h"

#define MAX_CREDITS 6

struct credit {
	uint32_t tid;  /* 0 for what is no thread */
	uint8_t cause; /* enum wake_cause, if so */
	uint64_t wait_ns;
	char name[THREAD_NAME_SIZE];
};

/* The longest first, until one with no time. Zeroed is empty. */
struct credits {
	struct credit of[MAX_CREDITS];
};

/* `thread` is that of the waker's tid, or NULL, which keeps the name of one that has exited. */
void credits__add(struct credits *credits, struct waker waker, const struct live_thread *thread,
		  uint64_t wait_ns);
