#include "base/util.h"
#include "live/capture/interleaver.h"
#include "unit.h"

#define STREAMS 37

struct seen {
	uint64_t last_ts, count;
	uint32_t next_serial[STREAMS];
};

static int check_order(void *context, uint32_t stream, const struct record *record, size_t size)
{
	struct seen *seen = context;

	assert_true(record->ts >= seen->last_ts);
	assert_int_equal(record->tid, seen->next_serial[stream]++);
	assert_int_equal(size, sizeof(*record) + record->small);
	seen->last_ts = record->ts;
	seen->count++;
	return 0;
}

static void interleave_what_is_complete(struct interleaver *interleaver, struct seen *seen)
{
	uint64_t complete, until;

	interleaver__wake(interleaver);
	complete = interleaver__wait(interleaver);
	interleaver__take_deliveries(interleaver);
	do
		until = complete;
	while (interleaver__run(interleaver, &until, 5, check_order, seen) == 1);
	assert_true(seen->last_ts <= complete);
}

static void uneven_deliveries_come_out_in_order(void **state)
{
	struct interleaver *interleaver = interleaver__create(STREAMS, MIB);
	uint64_t random = 7, clocks[STREAMS] = { 0 }, sent = 0;
	uint32_t serials[STREAMS] = { 0 };
	struct seen seen = { 0 };

	(void)state;
	for (int round = 0; round < 5000; round++) {
		CLEANUP(buffer__free) struct buffer frames = { 0 };
		uint32_t stream = random_below(&random, STREAMS);

		for (uint32_t i = random_below(&random, 9); i > 0; i--, sent++) {
			struct record_rename record = {
				.head = { 0, 0, (uint16_t)random_below(&random, COMM_SIZE),
					  serials[stream]++,
					  clocks[stream] += 1 + random_below(&random, 99) }
			};

			interleaver__frame(&frames, &record,
					   sizeof(record.head) + record.head.small);
		}
		interleaver__deliver(interleaver, stream, frames.data, frames.size, clocks[stream]);
		interleave_what_is_complete(interleaver, &seen);
	}
	assert_true(seen.count > sent / 2 && seen.count < sent);
	for (uint32_t stream = 0; stream < STREAMS; stream++)
		interleaver__deliver(interleaver, stream, NULL, 0, UINT64_MAX);
	interleave_what_is_complete(interleaver, &seen);
	assert_int_equal(seen.count, sent);
	interleaver__destroy(interleaver);
}

static void a_full_backlog_still_admits_the_stream_it_waits_for(void **state)
{
	CLEANUP(buffer__free) struct buffer frames = { 0 };
	struct interleaver *interleaver = interleaver__create(2, 8);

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
		cmocka_unit_test(uneven_deliveries_come_out_in_order),
		cmocka_unit_test(a_full_backlog_still_admits_the_stream_it_waits_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
