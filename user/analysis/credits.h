/* Short lists of the threads, or the kinds of interrupt, behind the most waiting. */
#pragma once

#include "analysis/roster.h"

#define MAX_CREDITS 6

struct credit {
	uint32_t tid;	/* 0 for what is no thread */
	uint8_t cause;	/* enum wake_cause, if so */
	uint32_t entry; /* in the roster */
	uint64_t wait_ns;
};

/* The longest first, until one with no time. Zeroed is empty. */
struct credits {
	struct credit of[MAX_CREDITS];
};

/* `entry` is that of the waker's tid, or 0, which keeps the entry of one that has exited. */
void credits__add(struct credits *credits, struct waker waker, uint32_t entry, uint64_t wait_ns);

struct thread_names credit__names(const struct credit *credit, struct roster *roster);
