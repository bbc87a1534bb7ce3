/* The interleaver, against a merge that is too plain to be wrong. It also runs under
 * ThreadSanitizer. */
#include "base/clock.h"
#include "base/vector.h"
#include "live/capture/interleaver.h"
#include "unit.h"

#define CPUS 18
#define STREAMS (2 * CPUS + 1)

/* A record's tid is its stream, and its place in that. */
#define SERIAL_BITS 24

struct model {
	struct u64_vector times[STREAMS];
	size_t next[STREAMS];
	uint64_t until, count;
};

struct shape {
	uint32_t rounds, most_records;
	uint64_t longest_step_ns;
	uint32_t step_back_one_in;
};

static bool has_slots(uint32_t stream)
{
	return stream >= CPUS && stream < 2 * CPUS;
}

static uint32_t oldest_stream(const struct model *model)
{
	uint64_t oldest_ts = UINT64_MAX;
	uint32_t oldest = STREAMS;

	for (uint32_t i = 0; i < STREAMS; i++) {
		if (model->next[i] < model->times[i].count &&
		    model->times[i].items[model->next[i]] < oldest_ts) {
			oldest_ts = model->times[i].items[model->next[i]];
			oldest = i;
		}
	}
	return oldest;
}

static bool has_one_until(const struct model *model, uint64_t until)
{
	uint32_t stream = oldest_stream(model);

	return stream < STREAMS && model->times[stream].items[model->next[stream]] <= until;
}

static int check_order(void *context, const struct placed_record *records, size_t count,
		       uint64_t until)
{
	struct model *model = context;

	for (const struct placed_record *placed = records; placed < records + count; placed++) {
		uint32_t stream = oldest_stream(model);

		assert_in_range(stream, 0, STREAMS - 1);
		assert_int_equal(placed->record->tid,
				 stream << SERIAL_BITS | model->next[stream]++);
		assert_int_equal(placed->cpu, stream < 2 * CPUS ? (int)stream % CPUS : -1);
		assert_true(placed->record->ts <= until);
		if (!has_slots(stream))
			assert_int_equal(placed_record__size(placed),
					 sizeof(struct record) + placed->record->small);
	}
	assert_true(until <= model->until);
	assert_false(has_one_until(model, until));
	model->count += count;
	return 0;
}

static void interleave_what_is_complete(struct interleaver *interleaver, struct model *model)
{
	interleaver__wake(interleaver);
	model->until = interleaver__wait(interleaver);
	assert_int_equal(interleaver__run(interleaver, model->until, check_order, model), 0);
	assert_false(has_one_until(model, model->until));
}

static void deliver_some(struct interleaver *interleaver, struct model *model, struct shape shape,
			 uint64_t *clocks, uint64_t *random)
{
	CLEANUP(buffer__free) struct buffer bytes = { 0 };
	uint32_t stream = random_below(random, STREAMS);
	uint32_t count = random_below(random, shape.most_records + 1);
	struct u64_vector *times = &model->times[stream];
	uint64_t promised = clocks[stream]++;

	for (uint32_t i = 0; i < count; i++) {
		union slot slot = { .head = { RECORD_RENAME, 0, (uint16_t)random_below(random, 16),
					      stream << SERIAL_BITS | (uint32_t)times->count } };

		slot.head.ts = clocks[stream] +=
			(random_bits(random) >> 8) % (shape.longest_step_ns + 1);
		if (shape.step_back_one_in && !random_below(random, shape.step_back_one_in))
			slot.head.ts = MAX(slot.head.ts - MIN(slot.head.ts, 500), promised + 1);
		assert_int_equal(vector__append(times, slot.head.ts), 0);
		if (has_slots(stream))
			buffer__append(&bytes, &slot, sizeof(slot));
		else
			interleaver__frame(&bytes, &slot, sizeof(slot.head) + slot.head.small);
	}
	if (has_slots(stream))
		interleaver__deliver_slots(interleaver, stream, (void *)bytes.data, count,
					   clocks[stream]);
	else
		interleaver__deliver(interleaver, stream, bytes.data, bytes.size, clocks[stream]);
}

static void check_shape(struct shape shape)
{
	struct interleaver *interleaver = interleaver__create(CPUS, 1, MIB);
	uint64_t random = 7, clocks[STREAMS] = { 0 }, sent = 0;
	struct model model = { 0 };

	for (uint32_t round = 0; round < shape.rounds; round++) {
		deliver_some(interleaver, &model, shape, clocks, &random);
		interleave_what_is_complete(interleaver, &model);
	}
	for (uint32_t stream = 0; stream < STREAMS; stream++)
		interleaver__deliver(interleaver, stream, NULL, 0, UINT64_MAX);
	interleave_what_is_complete(interleaver, &model);
	for (uint32_t stream = 0; stream < STREAMS; stream++) {
		sent += model.times[stream].count;
		vector__free(&model.times[stream]);
	}
	assert_int_equal(model.count, sent);
	interleaver__destroy(interleaver);
}

static void any_deliveries_come_out_as_a_plain_merge_gives_them(void **state)
{
	static const struct shape shapes[] = {
		{ 2000, 8, 99, 0 },  /* a trickle */
		{ 12, 9000, 99, 9 }, /* several segments at once, with records out of order */
		{ 100, 600, 0, 0 },  /* nothing but ties */
		{ 300, 100, 3 * NS_PER_S, 0 }, /* steps that no window spans */
	};

	(void)state;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(shapes); i++) {
		setenv("WEFT_THREADS", i % 2 ? "3" : "0", true);
		check_shape(shapes[i / 2]);
	}
}

static void a_full_backlog_still_admits_the_stream_it_waits_for(void **state)
{
	CLEANUP(buffer__free) struct buffer frames = { 0 };
	struct interleaver *interleaver = interleaver__create(1, 0, 8);

	(void)state;
	interleaver__frame(&frames, &(struct record){ .ts = 5 }, sizeof(struct record));
	interleaver__deliver(interleaver, 0, frames.data, frames.size, 5);
	assert_false(interleaver__has_room(interleaver, 0));
	assert_true(interleaver__has_room(interleaver, 1));
	interleaver__destroy(interleaver);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_deliveries_come_out_as_a_plain_merge_gives_them),
		cmocka_unit_test(a_full_backlog_still_admits_the_stream_it_waits_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
