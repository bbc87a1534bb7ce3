#include "analysis/credits.h"

#include <string.h>

#define UNKNOWN_NAME "(unknown)"

static bool is_for(const struct credit *credit, struct waker waker)
{
	return credit->tid == waker.tid && (waker.tid || credit->cause == waker.cause);
}

/* The list is short, so a newcomer takes the last place if its one wait outweighs what is there. */
void credits__add(struct credits *credits, struct waker waker, const struct live_thread *thread,
		  uint64_t wait_ns)
{
	struct credit *list = credits->of;
	bool is_new;
	int at = 0;

	while (at < MAX_CREDITS - 1 && list[at].wait_ns && !is_for(&list[at], waker))
		at++;
	is_new = !list[at].wait_ns || !is_for(&list[at], waker);
	if (!wait_ns || (is_new && list[at].wait_ns >= wait_ns))
		return;
	if (is_new)
		list[at].wait_ns = 0;
	list[at].wait_ns += wait_ns;
	list[at].tid = waker.tid;
	list[at].cause = waker.cause;
	if (thread && thread->is_described)
		memcpy(list[at].name, thread->info.name, sizeof(list[at].name));
	else if (is_new)
		stpcpy(list[at].name, waker.tid ? UNKNOWN_NAME : wake_cause_names[waker.cause]);
	for (; at && list[at - 1].wait_ns < list[at].wait_ns; at--) {
		struct credit longer = list[at];

		list[at] = list[at - 1];
		list[at - 1] = longer;
	}
}
