/* Pieces hold each event by its own time, and give the recording back when merged. */
#include <string.h>
#include <sys/mman.h>

#include "base/hash.h"
#include "base/util.h"
#include "commands/record/boundary.h"
#include "event_text.h"
#include "fake_kernel.h"
#include "formats/perfetto/read/reader.h"
#include "model/moment.h"
#include "timeline/export.h"
#include "trace_file.h"
#include "unit.h"

#define SEEDS 16
#define STEPS 1800
#define PIECES 5

/* The fake kernel has no stacks, so these are added to its events, each as late as it likes. */
struct sampler {
	struct sink sink;
	uint64_t random;
	struct stack_frame frame;
	uint64_t last_ts, count;
};

/* What does not depend on the order of events. */
struct tally {
	uint64_t counts[EVENT_END], digests[EVENT_END];
	uint64_t cut_ends;
};

static int add_stacks(void *context, const struct event *event)
{
	struct sampler *sampler = context;
	bool has_room = event->kind != EVENT_WATERMARK && event->ts > sampler->last_ts + 1;
	uint64_t ts = event->ts - 1, age = ts - FAKE_START_TS;
	struct sample sample = { .pid = 1, .depth = 1, .frames = &sampler->frame };

	if (has_room && age > 1 && !random_below(&sampler->random, 8)) {
		sample.kind = random_below(&sampler->random, 2) ? SAMPLE_BLOCKED : SAMPLE_RUNNING;
		sample.at_ns = ts - random_bits(&sampler->random) %
					    (sample.kind == SAMPLE_BLOCKED ? age : age / 16 + 1);
		sample.weight_ns = sample.kind == SAMPLE_BLOCKED ? ts - sample.at_ns : 1;
		assert_int_equal(
			sink__put(&sampler->sink,
				  &(struct event){ .kind = EVENT_SAMPLE,
						   .ts = ts,
						   .tid = MAX_TID - (uint32_t)sampler->count++,
						   .sample = &sample }),
			0);
	}
	sampler->last_ts = MAX(sampler->last_ts, event->ts);
	return sink__put(&sampler->sink, event);
}

/* Returns the file, and sets the time from its start to its end. */
static int record(uint64_t seed, uint64_t *length_ns)
{
	struct trace_header header = { .start_ns = FAKE_START_TS };
	struct fake_options options = { .seed = seed,
					.steps = STEPS,
					.lossy = seed & 1,
					.min_duration_ns = seed & 2 ? 2000 : 0 };
	struct names *names = names__create();
	const struct name *name = names__intern(names, "name");
	struct sampler sampler = { .random = seed,
				   .frame = { name, name, name },
				   .last_ts = FAKE_START_TS };
	int fd = memfd_create("trace", 0);
	struct trace_file file;

	trace_header__describe_host(&header);
	file = trace_file__open(fd, &header, DEFAULT_COMPRESSION);
	sampler.sink = file.sink;
	fake_kernel__run(&options, names, (struct sink){ add_stacks, &sampler });
	trace_file__close(&file);
	names__destroy(names);
	*length_ns = sampler.last_ts - FAKE_START_TS;
	return fd;
}

static int convert(const int *fds, size_t count, struct cut cut)
{
	struct export_target target = { .fd = memfd_create("piece", 0), .name = "piece" };
	struct input inputs[PIECES + 1];
	struct timeline *timeline;
	uint64_t events;

	for (size_t i = 0; i < count; i++)
		inputs[i] = (struct input){ .path = "input", .fd = fds[i] };
	assert_int_equal(timeline__open(inputs, count, &timeline), 0);
	assert_int_equal(export__write(timeline, &cut, &perfetto_format, &target, &events), 0);
	timeline__close(timeline);
	return target.fd;
}

/* A late event's place in the stream does not change what it says. */
static void add_to_tally(struct tally *tally, struct event event)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	event.ts = event__moment(&event);
	event_text__print(stream, &event);
	fclose(stream);
	tally->counts[event.kind]++;
	tally->digests[event.kind] += hash__bytes(text, size);
	tally->cut_ends += event__is_cut_end(&event);
}

/* Adds all but the checkpoint, and checks that it is inside the piece. */
static void tally_piece(int fd, struct cut cut, struct tally *tally)
{
	const uint64_t from = cut.from_ns ? FAKE_START_TS + cut.from_ns : 0;
	const uint64_t to = cut.to_ns ? FAKE_START_TS + cut.to_ns : UINT64_MAX;
	struct names *names = names__create();
	struct trace_reader *reader;
	const struct event *event;
	uint64_t last_ts = 0;
	int last_kind = 0;

	lseek(fd, 0, SEEK_SET);
	assert_int_equal(trace_reader__open(fd, "piece", names, &reader), 0);
	while (trace_reader__next(reader, &event) > 0) {
		assert_true(last_ts <= event->ts && event->ts <= to);
		last_ts = event->ts;
		last_kind = event->kind;
		if (event->ts <= from || event->kind == EVENT_END)
			continue;
		assert_true(from < event__moment(event) && event__moment(event) <= to);
		add_to_tally(tally, *event);
	}
	assert_int_equal(last_kind, EVENT_END);
	trace_reader__close(reader);
	names__destroy(names);
}

static void choose_cuts(uint64_t seed, uint64_t length_ns, struct cut *cuts)
{
	uint64_t share = length_ns / PIECES;

	memset(cuts, 0, PIECES * sizeof(*cuts));
	for (size_t i = 1; i < PIECES; i++)
		cuts[i - 1].to_ns = cuts[i].from_ns = i * share - random_bits(&seed) % (share / 2);
}

static void adjacent_cuts_partition_the_events(void **unused)
{
	uint64_t cut_ends = 0;

	(void)unused;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct tally whole = { 0 }, pieces = { 0 };
		struct cut cuts[PIECES];
		uint64_t length_ns;
		AUTO_CLOSE int fd = record(seed, &length_ns);

		choose_cuts(seed, length_ns, cuts);
		tally_piece(fd, (struct cut){ 0 }, &whole);
		for (size_t i = 0; i < PIECES; i++) {
			AUTO_CLOSE int piece = convert(&fd, 1, cuts[i]);

			tally_piece(piece, cuts[i], &pieces);
		}
		assert_true(whole.counts[EVENT_SAMPLE] > 50 && whole.counts[EVENT_METRICS] > 0);
		assert_memory_equal(&whole, &pieces, sizeof(whole));
		cut_ends += whole.cut_ends;
	}
	assert_true(cut_ends > 20);
}

/* Every other seed has pieces that overlap, and one that was copied since it was cut. */
static void merged_pieces_give_every_event_once(void **unused)
{
	(void)unused;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct tally whole = { 0 }, merged = { 0 };
		struct cut cuts[PIECES];
		uint64_t length_ns;
		AUTO_CLOSE int fd = record(seed, &length_ns);
		int twice[] = { fd, fd }, pieces[PIECES];
		AUTO_CLOSE int united = convert(twice, 2, (struct cut){ 0 });
		AUTO_CLOSE int joined = -1;

		choose_cuts(seed, length_ns, cuts);
		for (size_t i = 0; i < PIECES; i++) {
			cuts[i].from_ns -= seed & 4 ? cuts[i].from_ns / 3 : 0;
			pieces[PIECES - 1 - i] = convert(&fd, 1, cuts[i]);
		}
		if (seed & 8) {
			AUTO_CLOSE int original = pieces[2];

			pieces[2] = convert(&original, 1, (struct cut){ 0 });
		}
		joined = convert(pieces, PIECES, (struct cut){ 0 });
		tally_piece(united, (struct cut){ 0 }, &whole);
		tally_piece(joined, (struct cut){ 0 }, &merged);
		for (int kind = 0; kind < EVENT_END; kind++)
			assert_int_equal(whole.counts[kind], merged.counts[kind]);
		assert_int_equal(whole.digests[EVENT_SAMPLE], merged.digests[EVENT_SAMPLE]);
		assert_int_equal(whole.digests[EVENT_METRICS], merged.digests[EVENT_METRICS]);
		for (size_t i = 0; i < PIECES; i++)
			close(pieces[i]);
	}
}

static void events_that_were_spilled_come_back_the_same(void **unused)
{
	(void)unused;
	for (uint64_t seed = 0; seed < 4; seed++) {
		struct tally whole = { 0 }, spilled = { 0 };
		struct names *names = names__create();
		struct spill spill = { 0 };
		struct trace_reader *reader;
		const struct event *event;
		uint64_t length_ns, last_ts = 0;
		AUTO_CLOSE int fd = record(seed, &length_ns);

		tally_piece(fd, (struct cut){ 0 }, &whole);
		lseek(fd, 0, SEEK_SET);
		assert_int_equal(trace_reader__open(fd, "trace", names, &reader), 0);
		trace_reader__share_memory(reader, &spill, READING_BUDGET_BYTES);
		assert_int_equal(trace_reader__let_go(reader, "trace", fd), 0);
		while (trace_reader__next(reader, &event) > 0 && event->kind != EVENT_END) {
			assert_true(last_ts <= event->ts);
			last_ts = event->ts;
			add_to_tally(&spilled, *event);
		}
		trace_reader__close(reader);
		assert_memory_equal(&whole, &spilled, sizeof(whole));
		assert_true(spill.file_size > 0 && spill.held_bytes == 0);
		spill__free(&spill);
		names__destroy(names);
	}
}

static int note_time(void *context, const struct event *event)
{
	struct u64_vector *times = context;

	return vector__append(times, event->ts);
}

static void a_piece_waits_for_its_stacks_and_cut_slices(void **unused)
{
	const struct sample before = { .at_ns = 90 }, after = { .at_ns = 105 };
	const struct event events[] = {
		{ .kind = EVENT_GAP_END, .ts = 110, .lost = (uint64_t[LOSS_KINDS]){ 0 } },
		{ .kind = EVENT_SLICE_END, .ts = 120, .slice.cut_ns = 80 },
		{ .kind = EVENT_WATERMARK, .ts = 1000000000, .stacks_until = 50 },
		{ .kind = EVENT_SAMPLE, .ts = 1000000001, .sample = &before },
		{ .kind = EVENT_SAMPLE, .ts = 1000000002, .sample = &after },
		{ .kind = EVENT_WATERMARK, .ts = 1000000003, .stacks_until = 105 },
	};
	const uint64_t order[] = { 120, 1000000001, 110, 1000000000, 1000000002, 1000000003 };
	struct boundary boundary = { .ts = 100, .first_ts = 100, .open_gaps = 1 };
	AUTO_VECTOR struct u64_vector times = { 0 };
	const struct sink sink = { note_time, &times };

	(void)unused;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		assert_int_not_equal(boundary__verdict(&boundary), BOUNDARY_STANDS);
		boundary__follow(&boundary, &events[i]);
		assert_int_equal(boundary__hold(&boundary, &events[i]), 0);
	}
	assert_int_equal(boundary__verdict(&boundary), BOUNDARY_STANDS);
	assert_int_equal(boundary__release_late(&boundary, &sink), 0);
	assert_int_equal(times.count, 2);
	assert_int_equal(boundary__release(&boundary, &sink), 0);
	assert_int_equal(times.count, ARRAY_SIZE(order));
	assert_memory_equal(times.items, order, sizeof(order));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(adjacent_cuts_partition_the_events),
		cmocka_unit_test(merged_pieces_give_every_event_once),
		cmocka_unit_test(events_that_were_spilled_come_back_the_same),
		cmocka_unit_test(a_piece_waits_for_its_stacks_and_cut_slices),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
