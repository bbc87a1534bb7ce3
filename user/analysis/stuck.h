/* The threads that are still waiting at the end, and the rings in which they wait for each other.
 */
#pragma once

#include "base/vector.h"
#include "model/event.h"

struct stuck_thread {
	uint16_t host;
	uint32_t pid, tid;
	char name[THREAD_NAME_SIZE];
	struct resource *resource;
	uint8_t wait; /* enum wait_kind */
	bool is_idle, began_unseen;
	bool is_alone; /* in its process */
	uint64_t since_ns, duration_ns;
	uint32_t holder_tid; /* or 0. For a file lock or a child it is a process's id */
	char holder_name[THREAD_NAME_SIZE]; /* empty if the holder is not traced */
	uint32_t entry, holder_entry;	    /* in the roster */
};

DEFINE_VECTOR(stuck_threads, struct stuck_thread);

enum deadlock_ending {
	DEADLOCK_LASTS,
	DEADLOCK_KILLED,
	DEADLOCK_OUT_OF_SIGHT, /* its recording ended before the merged trace */
};

/* Each thread waits for the next, and the last for the first. */
struct deadlock {
	struct stuck_threads ring;
	enum deadlock_ending ending;
};

DEFINE_VECTOR(deadlocks, struct deadlock);

/* Copies the resource. Gives 0 or -ENOMEM, like the others. */
int stuck_threads__add(struct stuck_threads *threads, const struct stuck_thread *thread);

/* Those that are not idle come first, and then the longest. */
void stuck_threads__sort(struct stuck_threads *threads);
void stuck_threads__free(struct stuck_threads *threads);

/* Whether the holder alone can end the wait. Any thread can release what a process holds. */
static inline bool stuck_thread__hangs_on(const struct stuck_thread *waiter,
					  const struct stuck_thread *holder)
{
	return holder->is_alone || waiter->resource->kind == RESOURCE_MUTEX ||
	       waiter->resource->kind == RESOURCE_JOIN;
}

/* Adds every ring among the threads, starting at its lowest tid. */
int deadlocks__find(struct deadlocks *deadlocks, const struct stuck_threads *threads);
void deadlocks__free(struct deadlocks *deadlocks);
