#include "analysis/stuck.h"

#include "base/idmap.h"

int stuck_threads__add(struct stuck_threads *threads, const struct stuck_thread *thread)
{
	struct resource *resource = resource__copy(thread->resource);

	if (!resource || vector__append(threads, *thread)) {
		free(resource);
		return -ENOMEM;
	}
	vector__last(threads)->resource = resource;
	return 0;
}

static int compare_threads(const void *left, const void *right)
{
	const struct stuck_thread *a = left, *b = right;

	if (a->is_idle != b->is_idle)
		return a->is_idle - b->is_idle;
	if (a->duration_ns != b->duration_ns)
		return a->duration_ns < b->duration_ns ? 1 : -1;
	return a->host != b->host ? a->host - b->host : (int)a->tid - (int)b->tid;
}

void stuck_threads__sort(struct stuck_threads *threads)
{
	vector__sort(threads, compare_threads);
}

void stuck_threads__free(struct stuck_threads *threads)
{
	vector__for_each (threads, thread)
		free(thread->resource);
	vector__free(threads);
}

static uint64_t key_of(uint16_t host, uint32_t tid)
{
	return (uint64_t)host << 32 | tid;
}

static const struct stuck_thread *next_in_chain(const struct idmap *by_tid,
						const struct stuck_thread *waiter)
{
	const struct stuck_thread *holder =
		idmap__get(by_tid, key_of(waiter->host, waiter->holder_tid));

	return holder && stuck_thread__hangs_on(waiter, holder) ? holder : NULL;
}

static int add_ring(struct deadlocks *deadlocks, const struct idmap *by_tid,
		    const struct stuck_thread *member)
{
	const struct stuck_thread *first = member, *thread = member;
	int error = vector__append(deadlocks, (struct deadlock){ 0 });

	while ((thread = next_in_chain(by_tid, thread)) && thread != member)
		if (thread->tid < first->tid)
			first = thread;
	for (thread = first; thread && !error;) {
		error = stuck_threads__add(&vector__last(deadlocks)->ring, thread);
		thread = next_in_chain(by_tid, thread);
		if (thread == first)
			break;
	}
	return error;
}

/* A walk that meets its own trail has found a ring. One that meets an earlier trail has not. */
int deadlocks__find(struct deadlocks *deadlocks, const struct stuck_threads *threads)
{
	AUTO_FREE size_t *trails = calloc(threads->count + 1, sizeof(*trails));
	struct idmap by_tid = { 0 };
	int error = trails ? 0 : -ENOMEM;

	for (size_t i = 0; i < threads->count && !error; i++)
		error = idmap__put(&by_tid, key_of(threads->items[i].host, threads->items[i].tid),
				   &threads->items[i]);
	for (size_t walk = 1; walk <= threads->count && !error; walk++) {
		const struct stuck_thread *thread = &threads->items[walk - 1];

		for (; thread && !trails[thread - threads->items];
		     thread = next_in_chain(&by_tid, thread))
			trails[thread - threads->items] = walk;
		if (thread && trails[thread - threads->items] == walk)
			error = add_ring(deadlocks, &by_tid, thread);
	}
	idmap__clear(&by_tid, NULL);
	return error;
}

void deadlocks__free(struct deadlocks *deadlocks)
{
	vector__for_each (deadlocks, deadlock)
		stuck_threads__free(&deadlock->ring);
	vector__free(deadlocks);
}
