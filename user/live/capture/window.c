#include "live/capture/window.h"

/* A key is a turn since the window began, a stretch, and an offset in that in words. */
#define TURN_SHIFT 32
#define OFFSET_BITS 8
#define WORD sizeof(uint64_t)
#define MAX_DIGIT_BITS 11

_Static_assert(STRETCH_BYTES == WORD << OFFSET_BITS, "an offset fits in a key");

static ALWAYS_INLINE uint64_t *add_keys(uint64_t *keys, const struct window *window, size_t index,
					bool has_slots)
{
	const struct stretch stretch = window->stretches.items[index];
	uint64_t from = window->from, until = window->until;
	uint64_t turn = stretch.first_turn;

	for (size_t at = 0; at < stretch.size; at += stretch__step(stretch.start + at, has_slots)) {
		turn = MAX(turn, stretch__record(stretch.start + at, has_slots)->ts);
		if (turn > until)
			break;
		*keys = (turn - from) << TURN_SHIFT | index << OFFSET_BITS | at / WORD;
		keys += turn >= stretch.unsent_from;
	}
	return keys;
}

static void sort_by_digit(const uint64_t *keys, size_t count, unsigned int shift, unsigned int bits,
			  uint64_t *sorted)
{
	uint32_t starts[1 << MAX_DIGIT_BITS], total = 0, mask = (1U << bits) - 1;

	memset(starts, 0, sizeof(starts[0]) << bits);
	for (size_t i = 0; i < count; i++)
		starts[keys[i] >> shift & mask]++;
	for (uint32_t digit = 0; digit <= mask; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < count; i++)
		sorted[starts[keys[i] >> shift & mask]++] = keys[i];
}

/* A radix sort, whose cost does not grow with the number of streams. It keeps ties in order. */
static const uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count, uint64_t span_ns)
{
	unsigned int bits = 64 - (unsigned int)__builtin_clzll(span_ns | 1);
	unsigned int passes = (bits + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS;
	unsigned int digit_bits = (bits + passes - 1) / passes;
	size_t in_order = 1;

	while (in_order < count && keys[in_order - 1] < keys[in_order])
		in_order++;
	for (unsigned int pass = 0; pass < passes && in_order < count; pass++) {
		uint64_t *sorted = spare;

		sort_by_digit(keys, count, TURN_SHIFT + pass * digit_bits, digit_bits, sorted);
		spare = keys;
		keys = sorted;
	}
	return keys;
}

static void place_records(struct window *window, const uint64_t *keys, size_t count)
{
	const struct stretch *stretches = window->stretches.items;
	struct placed_record *records = window->records.items;

	for (size_t i = 0; i < count; i++) {
		const struct stretch *stretch = &stretches[(uint32_t)keys[i] >> OFFSET_BITS];
		const struct record *record = stretch__record(
			stretch->start + keys[i] % (1 << OFFSET_BITS) * WORD, stretch->has_slots);

		records[i] = placed_record__of(record, stretch->cpu, stretch->has_slots);
	}
	window->records.count = count;
}

int window__order(struct window *window, struct window_keys *space)
{
	size_t most = 1, count;
	uint64_t *keys, *end;

	vector__for_each (&window->stretches, stretch)
		most += stretch->count;
	window->records.count = 0;
	if (vector__reserve(&space->keys, most) || vector__reserve(&space->spare, most) ||
	    vector__reserve(&window->records, most))
		return -ENOMEM;
	keys = end = space->keys.items;
	for (size_t i = 0; i < window->stretches.count; i++)
		end = window->stretches.items[i].has_slots ? add_keys(end, window, i, true)
							   : add_keys(end, window, i, false);
	count = (size_t)(end - keys);
	place_records(window,
		      sort_keys(keys, space->spare.items, count, window->until - window->from),
		      count);
	return 0;
}

void window__free(struct window *window)
{
	vector__free(&window->stretches);
	vector__free(&window->records);
}

void window_keys__free(struct window_keys *keys)
{
	vector__free(&keys->keys);
	vector__free(&keys->spare);
}
