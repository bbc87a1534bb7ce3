#include "live/capture/held_maps.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "base/log.h"

#define ENTRIES_PER_BATCH 256

struct map_reading {
	struct programs *programs;
	int fd;
	uint64_t cursor;
	bool has_begun, has_ended;
};

/* Reads up to ENTRIES_PER_BATCH entries. Returns how many. */
static int read_batch(struct map_reading *map, void *keys, void *values)
{
	uint64_t *resume = map->has_begun ? &map->cursor : NULL;
	uint32_t count = ENTRIES_PER_BATCH;
	bool was_raised = hooks__begin_map_access(programs__hook_way(map->programs));
	int result =
		bpf_map_lookup_batch(map->fd, resume, &map->cursor, keys, values, &count, NULL);

	hooks__end_map_access(was_raised);
	map->has_begun = true;
	map->has_ended = result != 0;
	errno = -result;
	if (result && result != -ENOENT)
		return log__errno("cannot read the open calls");
	return (int)count;
}

int held_maps__read_calls(struct programs *programs, struct held_call_vector *calls)
{
	struct map_reading map = { .programs = programs, .fd = programs__held_calls_fd(programs) };
	uint64_t keys[ENTRIES_PER_BATCH];

	while (!map.has_ended) {
		int count;

		if (vector__reserve(calls, ENTRIES_PER_BATCH))
			return log__out_of_memory();
		count = read_batch(&map, keys, calls->items + calls->count);
		if (count < 0)
			return count;
		calls->count += (size_t)count;
	}
	return 0;
}

int held_maps__read_spans(struct programs *programs, struct span_key_vector *keys,
			  struct held_span_vector *spans)
{
	struct map_reading map = { .programs = programs,
				   .fd = programs__probes(programs).held_spans_fd };

	while (!map.has_ended) {
		int count;

		if (vector__reserve(keys, ENTRIES_PER_BATCH) ||
		    vector__reserve(spans, ENTRIES_PER_BATCH))
			return log__out_of_memory();
		count = read_batch(&map, keys->items + keys->count, spans->items + spans->count);
		if (count < 0)
			return count;
		keys->count += (size_t)count;
		spans->count += (size_t)count;
	}
	return 0;
}

/*
 * The kernel stops a batch at a key that is gone, which is then skipped. A key is gone if a call
 * of the new program has reused it and returned.
 */
int held_maps__delete_spans(struct programs *programs, const struct span_key_vector *keys)
{
	size_t total = keys->count;

	for (size_t done = 0; done < total;) {
		uint32_t count = (uint32_t)MIN(total - done, ENTRIES_PER_BATCH);
		bool was_raised;
		int result;

		was_raised = hooks__begin_map_access(programs__hook_way(programs));
		result = bpf_map_delete_batch(programs__probes(programs).held_spans_fd,
					      &keys->items[done], &count, NULL);
		hooks__end_map_access(was_raised);
		errno = -result;
		if (result && result != -ENOENT)
			return log__errno("cannot remove the calls of threads that have ended");
		done += count;
		if (result == -ENOENT)
			done++;
	}
	return 0;
}
