/* The hand-written encoder against protobuf-c, and the bundle encoder's promise about its size. */
#include <string.h>

#include "fake_kernel.h"
#include "formats/perfetto/unpack.h"
#include "formats/perfetto/write/bundle_drafts.h"
#include "formats/perfetto/write/bundle_encoder.h"
#include "formats/perfetto/write/resource_table.h"
#include "formats/perfetto/write/slice_encoder.h"
#include "formats/perfetto/write/wait_encoder.h"
#include "unit.h"

struct slice_check {
	struct slice_encoder encoder;
	struct buffer ours, theirs;
	struct arena arena;
	uint64_t random, packets;
};

static int encode_twice(void *context, const struct event *event)
{
	struct slice_check *check = context;
	const uint8_t *at, *end;
	uint64_t size;

	if (event->kind != EVENT_SLICE_BEGIN && event->kind != EVENT_SLICE_END &&
	    event->kind != EVENT_INSTANT)
		return 0;
	if (!random_below(&check->random, 100))
		slice_encoder__restart(&check->encoder);
	check->ours.size = check->theirs.size = 0;
	assert_int_equal(slice_encoder__add(&check->encoder, event,
					    random_bits(&check->random) >> event->tid,
					    &check->ours),
			 0);
	for (at = check->ours.data, end = at + check->ours.size; at < end; at += size) {
		Pf__Packet *packet;

		at = unpack__body(at, end, &size);
		assert_non_null(at);
		packet = unpack__packet(&check->arena, at, size);
		assert_true(packet && !packet->base.n_unknown_fields);
		schema__append_packet(&check->theirs, packet);
		check->packets++;
	}
	assert_int_equal(check->ours.size, check->theirs.size);
	assert_memory_equal(check->ours.data, check->theirs.data, check->ours.size);
	return 0;
}

static void slices_match_protobuf_c_byte_for_byte(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 20; seed++) {
		struct fake_options options = { .seed = seed,
						.steps = 5000,
						.lossy = seed & 1,
						.min_duration_ns = seed & 2 ? 2000 : 0 };
		struct slice_check check = { .random = seed };
		struct names *names = names__create();

		fake_kernel__run(&options, names, (struct sink){ encode_twice, &check });
		assert_true(check.packets > 200);
		slice_encoder__free(&check.encoder);
		buffer__free(&check.ours);
		buffer__free(&check.theirs);
		arena__free(&check.arena);
		names__destroy(names);
	}
}

/* protobuf-c must make the same bytes of what it reads in each packet. */
static void check_packets(const struct buffer *chunk)
{
	CLEANUP(arena__free) struct arena arena = { 0 };
	struct bytes packets = bytes__of(chunk);
	struct wire_field packet;

	while (packets.size) {
		const Pf__Packet *read;
		uint8_t *again;

		assert_true(unpack__field(&packets, &packet));
		read = unpack__packet(&arena, packet.content.data, packet.content.size);
		assert_non_null(read);
		again = arena__alloc(&arena, pf__packet__get_packed_size(read));
		assert_int_equal(pf__packet__pack(read, again), packet.content.size);
		assert_memory_equal(again, packet.content.data, packet.content.size);
	}
}

static void a_bundle_is_never_larger_than_promised(void **state)
{
	CLEANUP(bundle_drafts__free) struct bundle_drafts bundles = { 0 };
	CLEANUP(bundle_encoder__free) struct bundle_encoder encoder = { 0 };
	CLEANUP(draft__free) struct draft draft = { 0 };
	struct name_memo memos[8] = { 0 };
	char name[THREAD_NAME_SIZE] = "";
	uint64_t random = 1, ts = 1ULL << 60;

	(void)state;
	memset(name, 'n', sizeof(name) - 1);
	for (int round = 0; round < 300; round++) {
		draft__clear(&draft);
		draft.number++;
		for (uint32_t i = random_below(&random, 400); i > 0; i--) {
			struct event event = {
				.ts = ts +=
				random_bits(&random) >> (24 + random_below(&random, 40)),
				.kind = EVENT_SWITCH,
				.cpu = (uint16_t)random_below(&random, 1 + (uint32_t)round % 5),
				.tid = MAX_TID,
				.switched = { MAX_TID,
					      -1,
					      VACANT_LOST,
					      { STATE_PREEMPTED, WAIT_SLEEP, round % 3 == 0,
						round % 7 ? MAX_TID : 0, NULL } },
			};

			if (round % 2 && i % 2) {
				event.kind = EVENT_WAKING;
				event.waking.waker_tid = MAX_TID - i % 3;
				event.waking.prio = -1;
				event.waking.target_cpu = MAX_CPUS - 1;
				event.waking.context = WAKE_BY_SOFTIRQ;
				event.waking.cause = CAUSE_DEATH;
			}
			assert_int_equal(bundle_drafts__add(&bundles, &draft, &event, name,
							    &memos[i % 8],
							    round % 7 ? UINT16_MAX : 0),
					 0);
		}
		assert_int_equal(bundle_encoder__encode(&encoder, &draft), 0);
		assert_in_range(draft.packets.size, 0, draft.promised);
		check_packets(&draft.packets);
	}
}

/* Each bit of `choice` makes one thing longer. */
static void add_wait(struct draft *draft, uint32_t choice)
{
	static char long_name[MAX_RESOURCE_NAME];
	char name[THREAD_NAME_SIZE] = "";
	struct name_memo memo = { 0 };
	struct drafted_wait wait = {
		MAX_TIME_NS,
		MAX_TIME_NS + 1,
		TRACK_WAITS(MAX_TID),
		.facts = { .holder_tid = choice & 1 ? UINT32_MAX : 0,
			   .waker = { choice & 2 ? UINT32_MAX : 0, choice & 4 ? CAUSE_DEATH : 0,
				      true },
			   .kind = RESOURCE_PAGE_FAULT,
			   .has_ended = choice & 8,
			   .began_unseen = choice & 16,
			   .is_in_doubt = choice & 32 },
		.name_size = choice & 64 ? sizeof(long_name) - 1 : 0,
	};

	memset(long_name, 'r', sizeof(long_name));
	memset(name, 'n', sizeof(name) - 1);
	assert_int_equal(draft__keep_name(draft, name, &memo), 0);
	wait.holder_name = wait.waker_name = choice & 128 ? memo.offset : NO_DRAFTED_NAME;
	draft->promised = wait_encoder__size(&wait.facts) + wait.name_size;
	if (choice & 128)
		draft->promised += (size_t)memo.size * ((choice & 1) + (choice >> 1 & 1));
	assert_int_equal(buffer__append(&draft->wait_names, long_name, wait.name_size + 1), 0);
	assert_int_equal(vector__append(&draft->waits, wait), 0);
}

static void a_wait_is_never_larger_than_promised(void **state)
{
	CLEANUP(draft__free) struct draft draft = { .number = 1 };

	(void)state;
	for (uint32_t choice = 0; choice < 256; choice++) {
		draft__clear(&draft);
		add_wait(&draft, choice);
		assert_int_equal(wait_encoder__encode(&draft), 0);
		assert_in_range(draft.packets.size, 1, draft.promised);
		check_packets(&draft.packets);
	}
}

static void a_resource_matches_protobuf_c(void **state)
{
	CLEANUP(resource_table__clear) struct resource_table table = { 0 };
	CLEANUP(buffer__free) struct buffer packets = { 0 };
	union resource_space space;
	char name[MAX_RESOURCE_NAME] = "";

	(void)state;
	for (uint32_t size = 0; size < sizeof(name) - 1; size++) {
		struct resource fields = { .pid = size % 3 * UINT32_MAX, .brings_work = size % 2 };

		name[size] = 'x';
		assert_int_equal(resource_table__place(&table, resource__make(&space, fields, name),
						       &packets),
				 size + 1);
	}
	check_packets(&packets);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slices_match_protobuf_c_byte_for_byte),
		cmocka_unit_test(a_bundle_is_never_larger_than_promised),
		cmocka_unit_test(a_wait_is_never_larger_than_promised),
		cmocka_unit_test(a_resource_matches_protobuf_c),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
