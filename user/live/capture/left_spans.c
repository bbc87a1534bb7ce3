#include "live/capture/left_spans.h"

#include <bpf/libbpf.h>
#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "live/capture/held_maps.h"
#include "live/capture/interleaver.h"

/* Goroutines go with their process, which owns them under its pid and this bit. */
#define OWNER_IS_PROCESS (1ULL << 32)

struct owners_departure {
	struct owners_departure *earlier; /* an exec, or the exit of an earlier holder of the id */
	struct departure departure;
};

struct left_spans {
	struct programs *programs;
	uint64_t min_duration_ns;
	struct ring_buffer *ring;
	struct idmap departures; /* the last of each owner, during a sweep */
};

static int keep_departure(struct left_spans *left, uint64_t owner,
			  const struct departure *departure)
{
	struct owners_departure *earlier = idmap__get(&left->departures, owner);
	struct owners_departure *kept = idmap__put_new(&left->departures, owner, sizeof(*kept));

	if (!kept)
		return log__out_of_memory();
	*kept = (struct owners_departure){ earlier, *departure };
	return 0;
}

static int on_departure(void *context, void *data, size_t size)
{
	const struct departure *departure = data;
	int error = keep_departure(context, departure->tid, departure);

	(void)size;
	if (!error && departure->ended_pid)
		error = keep_departure(context, OWNER_IS_PROCESS | departure->ended_pid, departure);
	return error;
}

static void free_departures(void *last)
{
	for (struct owners_departure *kept = last, *earlier; kept; kept = earlier) {
		earlier = kept->earlier;
		free(kept);
	}
}

/* The first departure of the span's owner since the span began, or NULL. */
static const struct departure *departure_from(const struct left_spans *left,
					      const struct held_span_key *key,
					      const struct record_probe *span)
{
	uint64_t owner = span->goroutine ? OWNER_IS_PROCESS | key->pid : span->head.tid;
	const struct owners_departure *kept = idmap__get(&left->departures, owner);
	const struct departure *first = NULL;

	for (; kept && kept->departure.ts >= span->start_ts; kept = kept->earlier)
		first = &kept->departure;
	return first;
}

/* By when they were left, and then the outermost first, so that they nest. */
static int compare_spans(const void *left, const void *right)
{
	const struct record_probe *a = left, *b = right;

	if (a->head.ts != b->head.ts)
		return a->head.ts < b->head.ts ? -1 : 1;
	return (a->start_ts > b->start_ts) - (a->start_ts < b->start_ts);
}

/* Keeps the keys of those that were left, and the spans of those that were also long. */
static void keep_those_left(const struct left_spans *left, struct span_key_vector *keys,
			    struct held_span_vector *spans)
{
	size_t key_count = 0, span_count = 0;

	for (size_t i = 0; i < keys->count; i++) {
		struct record_probe span = spans->items[i];
		const struct departure *departure = departure_from(left, &keys->items[i], &span);

		if (!departure)
			continue;
		keys->items[key_count++] = keys->items[i];
		span.head = (struct record){ RECORD_LEFT_SPAN, 0, span.head.small, departure->tid,
					     departure->ts };
		if (departure->ts - span.start_ts >= left->min_duration_ns)
			spans->items[span_count++] = span;
	}
	keys->count = key_count;
	spans->count = span_count;
}

static int sweep_departed(struct left_spans *left, struct buffer *frames)
{
	AUTO_VECTOR struct span_key_vector keys = { 0 };
	AUTO_VECTOR struct held_span_vector spans = { 0 };
	int error = held_maps__read_spans(left->programs, &keys, &spans);

	if (error)
		return error;
	keep_those_left(left, &keys, &spans);
	vector__sort(&spans, compare_spans);
	for (size_t i = 0; i < spans.count && !error; i++)
		error = interleaver__frame(frames, &spans.items[i], sizeof(spans.items[i]));
	return error ? error : held_maps__delete_spans(left->programs, &keys);
}

int left_spans__sweep(struct left_spans *left, struct buffer *frames)
{
	int result = ring_buffer__consume(left->ring);

	if (result > 0)
		result = sweep_departed(left, frames);
	idmap__clear(&left->departures, free_departures);
	return result;
}

int left_spans__create(struct programs *programs, uint64_t min_duration_ns,
		       struct left_spans **created)
{
	struct left_spans *left = *created = calloc(1, sizeof(*left));

	if (!left)
		return log__out_of_memory();
	left->programs = programs;
	left->min_duration_ns = min_duration_ns;
	left->ring = ring_buffer__new(programs__probes(programs).departures_fd, on_departure, left,
				      NULL);
	return left->ring ? 0 : log__errno("cannot watch for threads that leave their calls");
}

void left_spans__destroy(struct left_spans *left)
{
	if (left)
		ring_buffer__free(left->ring);
	free(left);
}
