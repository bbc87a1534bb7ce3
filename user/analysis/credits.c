#include "analysis/credits.h"

#include <string.h>

#define UNKNOWN_NAME "(unknown)"

static bool is_for(const struct credit *credit, struct waker waker)
{
	return credit->tid == waker.tid && (waker.tid || credit->cause == waker.cause);
}

/* The list is short, so a newcomer takes the last place if its one wait outweighs what is there. */
void credits__add(struct credits *credits, struct waker waker, uint32_t entry, uint64_t wait_ns)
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
	if (entry || is_new)
		list[at].entry = entry;
	for (; at && list[at - 1].wait_ns < list[at].wait_ns; at--) {
		struct credit longer = list[at];

		list[at] = list[at - 1];
		list[at - 1] = longer;
	}
}

struct thread_names credit__names(const struct credit *credit, struct roster *roster)
{
	const char *name = credit->tid ? UNKNOWN_NAME : wake_cause_names[credit->cause];
	struct thread_names names;

	if (credit->entry)
		return roster__names(roster, credit->entry);
	stpcpy(names.name, name);
	stpcpy(names.label.text, name);
	return names;
}
