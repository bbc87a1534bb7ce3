#include "base/util.h"
#include "live/stitch/merger.h"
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

static void merge_what_is_complete(struct merger *merger, struct seen *seen)
{
	uint64_t complete, until;

	merger__wake(merger);
	complete = merger__wait(merger);
	merger__take_deliveries(merger);
	do
		until = complete;
	while (merger__run(merger, &until, 5, check_order, seen) == 1);
	assert_true(seen->last_ts <= complete);
}

static void uneven_deliveries_come_out_in_order(void **state)
{
	struct merger *merger = merger__create(STREAMS, MIB);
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

			merger__frame(&frames, &record, sizeof(record.head) + record.head.small);
		}
		merger__deliver(merger, stream, frames.data, frames.size, clocks[stream]);
		merge_what_is_complete(merger, &seen);
	}
	assert_true(seen.count > sent / 2 && seen.count < sent);
	for (uint32_t stream = 0; stream < STREAMS; stream++)
		merger__deliver(merger, stream, NULL, 0, UINT64_MAX);
	merge_what_is_complete(merger, &seen);
	assert_int_equal(seen.count, sent);
	merger__destroy(merger);
}

static void a_full_backlog_still_admits_the_stream_it_waits_for(void **state)
{
	CLEANUP(buffer__free) struct buffer frames = { 0 };
	struct merger *merger = merger__create(2, 8);

	(void)state;
	merger__frame(&frames, &(struct record){ .ts = 5 }, sizeof(struct record));
	merger__deliver(merger, 0, frames.data, frames.size, 5);
	assert_false(merger__has_room(merger, 0));
	assert_true(merger__has_room(merger, 1));
	merger__destroy(merger);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(uneven_deliveries_come_out_in_order),
		cmocka_unit_test(a_full_backlog_still_admits_the_stream_it_waits_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
