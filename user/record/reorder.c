#include "record/reorder.h"

#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "model/clone.h"

/* Past this, order is given up before memory is. */
#define MAX_WAITING_EVENTS 1000000

static int release(struct reorder *reorder, uint64_t until)
{
	struct heap *waiting = &reorder->waiting;
	int error = 0;

	while (!error && waiting->count &&
	       (heap__top(waiting)->key <= until || waiting->count > MAX_WAITING_EVENTS)) {
		AUTO_FREE struct event *event = heap__top(waiting)->item;

		heap__pop(waiting);
		error = sink__put(&reorder->sink, event);
	}
	return error;
}

static int consume(void *context, const struct event *event)
{
	struct reorder *reorder = context;
	struct event *copy;
	int error;

	if (event->kind == EVENT_WATERMARK || event->kind == EVENT_END) {
		error = release(reorder, event->ts);
		return error ? error : sink__put(&reorder->sink, event);
	}
	if (heap__reserve(&reorder->waiting, 1) || !(copy = event__clone(event)))
		return log__out_of_memory();
	heap__push(&reorder->waiting, copy->ts, copy);
	if (reorder->waiting.count > MAX_WAITING_EVENTS && !reorder->has_overflowed) {
		reorder->has_overflowed = true;
		log__warn("over %s events came within --min-duration, so files may overlap in time "
			  "and triggers may be late; lower it, or record less",
			  units__count(MAX_WAITING_EVENTS).text);
	}
	return release(reorder, 0);
}

struct sink reorder__sink(struct reorder *reorder)
{
	return (struct sink){ consume, reorder };
}

void reorder__free(struct reorder *reorder)
{
	for (size_t i = 0; i < reorder->waiting.count; i++)
		free(reorder->waiting.entries[i].item);
	heap__free(&reorder->waiting);
}
