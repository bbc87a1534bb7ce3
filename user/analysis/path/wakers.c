#include "analysis/path/wakers.h"

#include "base/clock.h"
#include "base/hash.h"
#include "model/frame.h"

#define MAX_WAKER_ROWS 16384
/* The stack is taken just before the wake-up, but a virtual CPU can pause in between. */
#define LEAD_NS NS_PER_MS
/* Between a wait and its waker's turn may lie a lock's release, or a request. */
#define MAX_STAND_INS 3

/* The latest comes first. */
static void take_site(void *context, const struct sampled_stack *stack, uint64_t ns)
{
	struct waker_site *site = context;

	(void)ns;
	if (!site->tid && stack->depth)
		*site = (struct waker_site){
			.tid = stack->tid,
			.stack = stack->id,
			.frame = stack->frames[frames__choose(stack->frames, stack->depth)],
		};
}

static uint32_t find_thread(struct graph *graph, uint32_t id, uint16_t host, uint32_t tid)
{
	for (int i = 0; id && i < MAX_STAND_INS; i++) {
		struct turn turn = graph__turn(graph, id);
		struct graph_thread thread = graph__thread(graph, turn.thread);

		if (turn.thread && thread.tid == tid && thread.host == host)
			return turn.thread;
		id = turn.rule >= RULE_BIRTH ? turn.waker : 0;
	}
	return 0;
}

struct waker_site waker_site__of(struct path_survey *survey, const struct turn *turn)
{
	uint64_t since = MAX(turn->blocked_ns, turn->woken_ns - MIN(turn->woken_ns, LEAD_NS));
	struct waker_site site = { 0 };
	struct graph_thread waiter;

	if (!survey->samples.waking_count || !turn->thread || turn->is_message ||
	    turn->rule <= RULE_BIRTH || since >= turn->woken_ns)
		return site;
	waiter = graph__thread(survey->graph, turn->thread);
	stack_samples__search(&survey->samples, survey->graph,
			      &(struct sample_search){ waiter.host,
						       waiter.tid,
						       SAMPLE_WAKING,
						       { since, turn->woken_ns + NS_PER_US },
						       take_site,
						       &site });
	if (site.tid)
		site.thread = find_thread(survey->graph, turn->waker, waiter.host, site.tid);
	return site;
}

static uint64_t key_of(struct graph *graph, const struct turn *turn, const struct waker_site *site)
{
	union resource_space space;
	const struct resource *resource = graph__resource(graph, turn->resource, &space);
	uint64_t words[] = { turn->thread, resource ? resource->key : 0, site->tid,
			     frame__function_key(&site->frame), site->frame.line };

	return hash__words(words, ARRAY_SIZE(words));
}

void waker_table__add(struct waker_table *wakers, struct path_survey *survey,
		      const struct turn *turn, uint64_t wait_ns)
{
	struct waker_site site = waker_site__of(survey, turn);
	struct waker_row *row;
	uint64_t key;

	if (!site.tid)
		return;
	key = key_of(survey->graph, turn, &site);
	row = idmap__get(&wakers->rows, key);
	if (!row && wakers->rows.count == MAX_WAKER_ROWS) {
		wakers->left_out++;
		return;
	}
	if (!row)
		row = idmap__put_new(&wakers->rows, key, sizeof(*row));
	graph__check_memory(survey->graph, !row);
	if (!row)
		return;
	row->waiter = turn->thread;
	row->resource = turn->resource;
	row->count++;
	row->wait_ns += wait_ns;
	if (wait_ns >= row->longest_ns) {
		row->longest_ns = wait_ns;
		row->site = site;
	}
}

static int longest_first(const void *first, const void *second)
{
	const struct waker_row *a = *(struct waker_row *const *)first;
	const struct waker_row *b = *(struct waker_row *const *)second;

	return u64__compare(&b->wait_ns, &a->wait_ns);
}

void waker_table__list(const struct waker_table *wakers, struct graph *graph,
		       struct waker_rows *list)
{
	const struct waker_row *row;

	idmap__for_each (&wakers->rows, row)
		graph__check_memory(graph, vector__append(list, row));
	vector__sort(list, longest_first);
}

void waker_table__free(struct waker_table *wakers)
{
	idmap__clear(&wakers->rows, free);
}
