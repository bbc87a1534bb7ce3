#include "analysis/path/samples.h"

#include "base/hash.h"

#define CACHED_PAGES 128

struct kept_sample {
	uint64_t owner, at_ns, weight_ns;
	uint32_t stack, tid;
};

static uint64_t owner_of(uint16_t host, uint32_t tid, enum sample_kind kind)
{
	return ((uint64_t)host << 32 | tid) * SAMPLE_KINDS + kind;
}

void sampled_stack__read(struct sampled_stack *stack, struct graph *graph, uint32_t id)
{
	stack->id = id;
	stack->depth =
		(uint32_t)(graph__read_blob(graph, id, stack->frames) / sizeof(stack->frames[0]));
}

void stack_samples__add(struct stack_samples *samples, struct graph *graph,
			const struct event *event)
{
	const struct sample *sample = event->sample;
	size_t size = MIN(sample->depth, MAX_STACK_DEPTH) * sizeof(*sample->frames);
	bool is_waking = sample->kind == SAMPLE_WAKING;
	struct kept_sample kept = {
		owner_of(event->host, is_waking ? sample->woken_tid : event->tid, sample->kind),
		sample->at_ns, sample->weight_ns, 0, event->tid
	};
	struct sort_key key = { (int64_t)kept.owner, (int64_t)kept.at_ns, 0 };
	void *record = NULL;

	if (!size)
		return;
	kept.stack =
		graph__add_blob(graph, hash__bytes(sample->frames, size), sample->frames, size);
	graph__check(graph, sorter__add(&samples->sorter, key, sizeof(kept), &record));
	if (graph->error)
		return;
	memcpy(record, &kept, sizeof(kept));
	samples->count++;
	samples->waking_count += is_waking;
}

void stack_samples__sort(struct stack_samples *samples, struct graph *graph)
{
	const void *record;
	int result = 0;

	samples->sorted = row_file__with_cache(sizeof(struct kept_sample), CACHED_PAGES);
	if (samples->count && !graph->error)
		graph__check(graph, sorter__rewind(&samples->sorter));
	while (samples->count && !graph->error &&
	       (result = sorter__next(&samples->sorter, &record)) > 0)
		graph__check(graph, row_file__put(&samples->sorted, samples->sorted.count, record));
	graph__check(graph, result);
	sorter__free(&samples->sorter);
}

static struct kept_sample sample_at(struct stack_samples *samples, struct graph *graph,
				    uint64_t index)
{
	return *(struct kept_sample *)graph__row(graph, &samples->sorted, index, false);
}

static bool precedes(struct kept_sample sample, uint64_t owner, uint64_t ts)
{
	return sample.owner < owner || (sample.owner == owner && sample.at_ns < ts);
}

/* How many precede. A walk's next search of a thread is near its last, so this gallops from there.
 */
static uint64_t count_before(struct stack_samples *samples, struct graph *graph, uint64_t owner,
			     uint64_t ts)
{
	uint64_t *hint = &samples->hints[owner % SAMPLE_HINTS];
	uint64_t low = *hint, high = *hint, count = samples->sorted.count;

	for (uint64_t step = 1; low && !precedes(sample_at(samples, graph, low - 1), owner, ts);
	     step *= 2)
		low -= MIN(low, step);
	for (uint64_t step = 1;
	     high < count && precedes(sample_at(samples, graph, high), owner, ts); step *= 2)
		high = MIN(count, high + step);
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (precedes(sample_at(samples, graph, middle), owner, ts))
			low = middle + 1;
		else
			high = middle;
	}
	*hint = low;
	return low;
}

void stack_samples__search(struct stack_samples *samples, struct graph *graph,
			   const struct sample_search *search)
{
	uint64_t owner = owner_of(search->host, search->tid, search->kind);
	bool is_blocked = search->kind == SAMPLE_BLOCKED;
	struct time_range range = search->range;
	struct sampled_stack stack;

	for (uint64_t index = count_before(samples, graph, owner, range.end_ns); index--;) {
		struct kept_sample sample = sample_at(samples, graph, index);
		uint64_t end_ns = sample.at_ns + (is_blocked ? sample.weight_ns : 1);

		if (sample.owner != owner || end_ns <= range.start_ns)
			return;
		sampled_stack__read(&stack, graph, sample.stack);
		stack.tid = sample.tid;
		search->visit(search->context, &stack,
			      is_blocked ? MIN(end_ns, range.end_ns) -
						   MAX(sample.at_ns, range.start_ns)
					 : sample.weight_ns);
	}
}

void stack_samples__free(struct stack_samples *samples)
{
	sorter__free(&samples->sorter);
	row_file__free(&samples->sorted);
}
