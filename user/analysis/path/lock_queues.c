#include "analysis/path/lock_queues.h"

/* A key's low bit is a flag. */
static struct lock_queue *slot_of_key(struct lock_queues *queues, uint64_t key)
{
	return &queues->slots[(key >> 1) % LOCK_QUEUES];
}

void lock_queues__join(struct lock_queues *queues, uint64_t key, uint32_t holder_tid)
{
	struct lock_queue *queue = slot_of_key(queues, key);

	if (queue->key != key)
		*queue = (struct lock_queue){ .key = key };
	if (holder_tid || !queue->waiters)
		queue->holder_tid = holder_tid;
	queue->waiters++;
}

uint32_t lock_queues__holder(struct lock_queues *queues, uint64_t key)
{
	const struct lock_queue *queue = slot_of_key(queues, key);

	return queue->key == key ? queue->holder_tid : 0;
}

void lock_queues__forget_holder(struct lock_queues *queues, uint64_t key)
{
	if (lock_queues__holder(queues, key))
		slot_of_key(queues, key)->holder_tid = 0;
}

uint32_t lock_queues__leave(struct lock_queues *queues, struct graph *graph, uint64_t key,
			    const struct turn *wait)
{
	struct lock_queue *queue = slot_of_key(queues, key);
	bool changed_hands = queue->released_ns > wait->blocked_ns;

	if (queue->key != key || !queue->waiters)
		return wait->waker;
	queue->waiters--;
	if (wait->rule < RULE_BIRTH || (!queue->waiters && !changed_hands))
		return wait->waker;
	queue->release = graph__add_turn(graph, &(struct turn){ .blocked_ns = queue->released_ns,
								.woken_ns = wait->woken_ns,
								.running_ns = wait->woken_ns,
								.resource = wait->resource,
								.previous = queue->release,
								.waker = wait->waker,
								.part = PART_LOCK,
								.rule = RULE_HOLDER });
	queue->released_ns = wait->woken_ns;
	return changed_hands && wait->rule >= RULE_HOLDER ? queue->release : wait->waker;
}
