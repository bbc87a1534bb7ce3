#include "live/stitch/title_looks.h"

#include <string.h>

#include "base/clock.h"

/* Before each look. Most forks exec or exit during the first, and are never looked at. */
static const uint64_t delays_ns[TITLE_LOOKS] = { 10 * NS_PER_MS, 300 * NS_PER_MS, 3 * NS_PER_S };

int title_looks__plan(struct title_looks *looks, struct title_look look, uint64_t now)
{
	if (look.round >= TITLE_LOOKS)
		return 0;
	look.due_ns = now + delays_ns[look.round];
	return vector__append(&looks->queues[look.round].looks, look);
}

/* What has been taken is dropped once it is half of the queue, so each look is moved only once. */
static struct title_look take_first(struct title_queue *queue)
{
	struct title_look look = queue->looks.items[queue->taken++];

	if (2 * queue->taken >= queue->looks.count) {
		queue->looks.count -= queue->taken;
		memmove(queue->looks.items, queue->looks.items + queue->taken,
			queue->looks.count * sizeof(look));
		queue->taken = 0;
	}
	return look;
}

bool title_looks__take(struct title_looks *looks, uint64_t now, struct title_look *look)
{
	struct title_queue *earliest = NULL;

	for (struct title_queue *queue = looks->queues; queue < looks->queues + TITLE_LOOKS;
	     queue++) {
		if (queue->looks.count && queue->looks.items[queue->taken].due_ns <= now) {
			now = queue->looks.items[queue->taken].due_ns;
			earliest = queue;
		}
	}
	if (earliest)
		*look = take_first(earliest);
	return earliest != NULL;
}

void title_looks__free(struct title_looks *looks)
{
	for (int round = 0; round < TITLE_LOOKS; round++)
		vector__free(&looks->queues[round].looks);
}
