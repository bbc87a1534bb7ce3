#include "live/capture/held_maps.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "base/log.h"

#define ENTRIES_PER_BATCH 256

struct map_reading {
	int fd;
	size_t key_size, value_size;
	struct buffer *keys, *values;
};

static int read_map(struct programs *programs, struct map_reading map)
{
	uint64_t cursor, *resume = NULL;

	for (int result = 0; !result; resume = &cursor) {
		void *keys = buffer__reserve(map.keys, ENTRIES_PER_BATCH * map.key_size);
		void *values = buffer__reserve(map.values, ENTRIES_PER_BATCH * map.value_size);
		uint32_t count = ENTRIES_PER_BATCH;
		bool was_raised;

		if (!keys || !values)
			return log__out_of_memory();
		was_raised = hooks__begin_map_access(programs__hook_way(programs));
		result = bpf_map_lookup_batch(map.fd, resume, &cursor, keys, values, &count, NULL);
		hooks__end_map_access(was_raised);
		errno = -result;
		if (result && result != -ENOENT)
			return log__errno("cannot read the open calls");
		map.keys->size += count * map.key_size;
		map.values->size += count * map.value_size;
	}
	return 0;
}

int held_maps__read_calls(struct programs *programs, struct buffer *calls)
{
	struct buffer keys = { 0 };
	int error = read_map(
		programs, (struct map_reading){ programs__held_calls_fd(programs), sizeof(uint64_t),
						sizeof(struct held_call), &keys, calls });

	buffer__free(&keys);
	return error;
}

int held_maps__read_spans(struct programs *programs, struct buffer *keys, struct buffer *spans)
{
	return read_map(programs, (struct map_reading){ programs__probes(programs).held_spans_fd,
							sizeof(struct held_span_key),
							sizeof(struct record_probe), keys, spans });
}

/* A batch stops at a key that is gone, as one is if a new program's call took it and returned. */
int held_maps__delete_spans(struct programs *programs, const struct buffer *keys)
{
	size_t total = BUFFER_COUNT(keys, struct held_span_key);

	for (size_t done = 0; done < total;) {
		uint32_t count =
			total - done < ENTRIES_PER_BATCH ? total - done : ENTRIES_PER_BATCH;
		bool was_raised;
		int result;

		was_raised = hooks__begin_map_access(programs__hook_way(programs));
		result = bpf_map_delete_batch(programs__probes(programs).held_spans_fd,
					      &BUFFER_ITEMS(keys, struct held_span_key)[done],
					      &count, NULL);
		hooks__end_map_access(was_raised);
		errno = -result;
		if (result && result != -ENOENT)
			return log__errno("cannot remove the calls of threads that have ended");
		done += count + (result == -ENOENT);
	}
	return 0;
}
