#include "live/capture/streams.h"

#define MAX_SEGMENT_STRETCHES 64
/* So that no more than one window is spent on the gap between two of a stretch's records. */
#define MAX_STRETCH_NS (MAX_WINDOW_NS / 2)

/* Every active stream's last stretch is read again in the next window, so each needs a few. */
#define RECORDS_PER_STREAM 64
#define MIN_WINDOW_RECORDS 4096
#define MAX_WINDOW_RECORDS 32768

/* The rest of a key is the time since the base, which leaves room for 52 days. */
#define STREAM_BITS 12
#define MAX_KEY_NS ((TOURNAMENT_OUT >> STREAM_BITS) - 1)

static ALWAYS_INLINE struct queued_stretch measure(const uint8_t *records, size_t size,
						   struct stretch *model, bool has_slots)
{
	uint64_t first = MAX(model->first_turn, stretch__record(records, has_slots)->ts);
	struct queued_stretch measured = { .stretch = *model, .last_turn = first };
	size_t at = 0, count = 0;

	for (; at < MIN(size, STRETCH_BYTES);
	     at += stretch__step(records + at, has_slots), count++) {
		uint64_t turn =
			MAX(measured.last_turn, stretch__record(records + at, has_slots)->ts);

		if (turn - first > MAX_STRETCH_NS)
			break;
		measured.last_turn = turn;
	}
	measured.stretch.first_turn = first;
	measured.stretch.size = (uint32_t)at;
	measured.stretch.count = (uint8_t)count;
	model->first_turn = measured.last_turn;
	return measured;
}

struct segment *segment__create(const uint8_t *records, size_t size, struct stretch *model,
				struct stretch_list *list)
{
	struct queued_stretch measured[MAX_SEGMENT_STRETCHES], *stretches;
	size_t count = 0, taken = 0;
	struct segment *segment;
	const uint8_t *copy;

	do {
		measured[count] = model->has_slots
					  ? measure(records + taken, size - taken, model, true)
					  : measure(records + taken, size - taken, model, false);
		taken += measured[count++].stretch.size;
	} while (taken < size && count < MAX_SEGMENT_STRETCHES);
	segment = malloc(sizeof(*segment) + count * sizeof(*stretches) + taken);
	if (!segment)
		return NULL;
	*segment = (struct segment){ .size = taken };
	stretches = (struct queued_stretch *)(segment + 1);
	copy = memcpy(stretches + count, records, taken);
	for (size_t i = 0; i < count; i++) {
		stretches[i] = measured[i];
		stretches[i].stretch.start = copy;
		stretches[i].next = i + 1 < count ? &stretches[i + 1] : NULL;
		copy += measured[i].stretch.size;
	}
	stretches[count - 1].ends = segment;
	stretch_list__move(&(struct stretch_list){ stretches, &stretches[count - 1] }, list);
	return segment;
}

void stretch_list__move(struct stretch_list *from, struct stretch_list *to)
{
	if (!from->first)
		return;
	if (to->first)
		to->last->next = from->first;
	else
		to->first = from->first;
	to->last = from->last;
	*from = (struct stretch_list){ 0 };
}

int streams__init(struct streams *streams, uint32_t count)
{
	*streams = (struct streams){ .all = calloc(count, sizeof(*streams->all)),
				     .oldest = tournament__create(count),
				     .open_from = UINT64_MAX };
	streams->count = streams->all ? count : 0;
	return streams->all && streams->oldest.keys ? 0 : -ENOMEM;
}

void streams__free(struct streams *streams)
{
	for (uint32_t i = 0; i < streams->count; i++) {
		for (struct queued_stretch *queued = streams->all[i].waiting.first, *next; queued;
		     queued = next) {
			next = queued->next;
			free(queued->ends);
		}
	}
	free(streams->all);
	free(streams->oldest.keys);
}

void streams__add(struct streams *streams, uint32_t index, struct stretch_list *list)
{
	struct stream *stream = &streams->all[index];

	if (!stream->unopened)
		stream->unopened = list->first;
	stretch_list__move(list, &stream->waiting);
}

static inline uint64_t key_of(const struct streams *streams, uint32_t index)
{
	const struct queued_stretch *unopened = streams->all[index].unopened;

	if (!unopened)
		return TOURNAMENT_OUT;
	__builtin_prefetch(unopened->next);
	return MIN(unopened->stretch.first_turn - streams->base_turn, MAX_KEY_NS) << STREAM_BITS |
	       index;
}

void streams__rank(struct streams *streams)
{
	streams->base_turn = UINT64_MAX;
	streams->active_count = 0;
	for (const struct stream *stream = streams->all; stream < streams->all + streams->count;
	     stream++) {
		if (stream->unopened)
			streams->base_turn =
				MIN(streams->base_turn, stream->unopened->stretch.first_turn);
		streams->active_count += stream->unopened != NULL;
	}
	for (uint32_t i = 0; i < streams->count; i++)
		tournament__set(&streams->oldest, i, key_of(streams, i));
}

static bool has_unopened(const struct streams *streams)
{
	return streams->oldest.keys[1] != TOURNAMENT_OUT;
}

/* The one with the oldest unopened stretch. */
static struct stream *oldest_stream(const struct streams *streams)
{
	return &streams->all[streams->oldest.keys[1] % (1U << STREAM_BITS)];
}

/* Opens the oldest stretches until they fill a window, and returns the turn at which that ends. */
static uint64_t open_stretches(struct streams *streams, uint64_t until)
{
	size_t wanted = MIN(MAX(streams->active_count * RECORDS_PER_STREAM, MIN_WINDOW_RECORDS),
			    MAX_WINDOW_RECORDS);
	uint64_t latest = 0;
	size_t count = 0;

	while (has_unopened(streams)) {
		struct stream *stream = oldest_stream(streams);
		const struct stretch *stretch = &stream->unopened->stretch;
		uint32_t index = (uint32_t)(stream - streams->all);

		if (stretch->first_turn > until)
			break;
		if (count >= wanted && stretch->first_turn > latest)
			return stretch->first_turn - 1;
		latest = stretch->first_turn;
		count += stretch->count;
		stream->unopened = stream->unopened->next;
		tournament__set(&streams->oldest, index, key_of(streams, index));
	}
	return until;
}

static int take_opened(struct streams *streams, struct stream *stream, struct window *window,
		       struct segment **spent)
{
	for (struct queued_stretch *queued = stream->waiting.first; queued != stream->unopened;
	     queued = queued->next) {
		if (vector__append(&window->stretches, queued->stretch))
			return -ENOMEM;
		if (queued->last_turn > window->until) {
			queued->stretch.unsent_from =
				MAX(queued->stretch.unsent_from, window->until + 1);
			streams->open_from = MIN(streams->open_from, queued->stretch.unsent_from);
			continue;
		}
		stream->waiting.first = queued->next;
		if (queued->ends) {
			queued->ends->next_spent = *spent;
			*spent = queued->ends;
		}
	}
	return 0;
}

int streams__cut(struct streams *streams, uint64_t until, struct window *window,
		 struct segment **spent)
{
	uint64_t from = streams->open_from;

	if (has_unopened(streams))
		from = MIN(from, oldest_stream(streams)->unopened->stretch.first_turn);
	if (from > until || (!has_unopened(streams) && from == UINT64_MAX))
		return 0;
	window->from = from;
	window->until = open_stretches(streams, from + MIN(until - from, MAX_WINDOW_NS));
	window->stretches.count = 0;
	streams->open_from = UINT64_MAX;
	for (uint32_t i = 0; i < streams->count; i++)
		if (take_opened(streams, &streams->all[i], window, spent))
			return -ENOMEM;
	return 1;
}
