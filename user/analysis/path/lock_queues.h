/*
 * A lock may pass through many hands during one wait. While threads queue for it, each release is
 * kept as a turn, so that the walk follows every holder, and not only the last.
 */
#pragma once

#include "analysis/path/graph.h"

#define LOCK_QUEUES 1024

/* A zeroed struct is empty. A lock that takes another's slot only costs that one its history. */
struct lock_queues {
	struct lock_queue {
		uint64_t key, released_ns;
		uint32_t waiters, release;
		uint32_t holder_tid; /* that a waiter has seen since the last release, or 0 */
	} slots[LOCK_QUEUES];
};

void lock_queues__join(struct lock_queues *queues, uint64_t key, uint32_t holder_tid);

/* 0 if it is not known. */
uint32_t lock_queues__holder(struct lock_queues *queues, uint64_t key);
void lock_queues__forget_holder(struct lock_queues *queues, uint64_t key);

/* `wait` has its times, and its waker unless that is no thread. Gives the turn to follow. */
uint32_t lock_queues__leave(struct lock_queues *queues, struct graph *graph, uint64_t key,
			    const struct turn *wait);
