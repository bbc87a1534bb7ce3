#include "analysis/wakers.h"

#include <stdio.h>
#include <string.h>

#define INTERRUPT_NAME "(interrupts)"
#define UNKNOWN_NAME "(unknown)"

/* The list is short, so a newcomer takes the last place if its one wait outweighs what is there. */
void wakers__credit(struct host_analysis *analysis, struct timed_thread *thread, uint32_t tid)
{
	const struct timed_thread *waker = host_analysis__thread(analysis, tid);
	uint64_t waited = analysis->clocks.trusted - thread->since.trusted;
	struct waker *wakers = thread->row.wakers;
	int at = 0;

	/* A sleep is the thread's own choice, so its waker is not to blame. */
	if (!waited || thread->part == PART_SLEEP)
		return;
	while (at < MAX_WAKERS - 1 && wakers[at].wait_ns && wakers[at].tid != tid)
		at++;
	if (wakers[at].tid != tid && wakers[at].wait_ns >= waited)
		return;
	if (wakers[at].tid != tid)
		wakers[at].wait_ns = 0;
	wakers[at].wait_ns += waited;
	wakers[at].tid = tid;
	if (waker)
		memcpy(wakers[at].name, waker->row.name, sizeof(wakers[at].name));
	else
		snprintf(wakers[at].name, sizeof(wakers[at].name), "%s",
			 tid ? UNKNOWN_NAME : INTERRUPT_NAME);
	for (; at && wakers[at - 1].wait_ns < wakers[at].wait_ns; at--) {
		struct waker longer = wakers[at];

		wakers[at] = wakers[at - 1];
		wakers[at - 1] = longer;
	}
}
