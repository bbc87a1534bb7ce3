/* The writer moves a tie on by a nanosecond, maybe past the end of its piece. Nothing may be lost.
 */
#include <string.h>
#include <sys/mman.h>

#include "commands/record/splitter.h"
#include "event_text.h"
#include "formats/perfetto/read/reader.h"
#include "timeline/export.h"
#include "trace_file.h"
#include "unit.h"

#define START 1000000
#define BURST_AFTER 5000
#define BURST (START + BURST_AFTER)
#define END (BURST + 1000)
#define BUSY 10
#define QUIET 11
#define MAX_INPUTS 4

/* What is on each track, in order. A checkpoint is left out. */
struct tracks {
	char busy[128], quiet[128], lane[128], source[128], cpu[128];
};

static const struct tracks everything = { .busy = "(outer a (b ) c d (e f ) ) g ",
					  .quiet = "h i ",
					  .lane = "(j ) (k ) ",
					  .source = "(l ) (m ) ",
					  .cpu = "10 11 10 11 10 0 " };
static const struct tracks until_burst = { .busy = "(outer a (b ) c d (e ",
					   .lane = "(j ) (k ",
					   .source = "(l ) (m ",
					   .cpu = "10 11 10 11 " };
static const struct tracks after_burst = {
	.busy = "f ) ) g ", .quiet = "h i ", .lane = ") ", .source = ") ", .cpu = "10 0 "
};

static struct names *names;

static void put(const struct sink *sink, struct event event)
{
	assert_int_equal(sink__put(sink, &event), 0);
}

/* "(name" begins, ")" ends, and any other word is an instant. */
static void put_words(const struct sink *sink, uint64_t ts, uint32_t tid, uint16_t lane,
		      const char *words)
{
	AUTO_FREE char *copy = strdup(words);

	for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
		struct event event = { .ts = ts,
				       .kind = EVENT_INSTANT,
				       .tid = tid,
				       .slice = { .kind = SLICE_MARK, .lane = lane } };

		if (*word == '(') {
			event.kind = EVENT_SLICE_BEGIN;
			word++;
		}
		if (*word == ')')
			event.kind = EVENT_SLICE_END;
		else
			event.slice.name = names__intern(names, word);
		put(sink, event);
	}
}

/* With no name it is an end. */
static void put_source(const struct sink *sink, uint64_t ts, const char *name)
{
	struct source_event source = { .type = name ? SOURCE_BEGIN : SOURCE_END,
				       .owner = OWNER_CPU,
				       .track = names__intern(names, "work"),
				       .name = name ? names__intern(names, name) : NULL };

	put(sink, (struct event){ .ts = ts, .kind = EVENT_SOURCE, .source = &source });
}

static void put_switch(const struct sink *sink, uint64_t ts, uint32_t prev, uint32_t next)
{
	put(sink, (struct event){
			  .ts = ts, .kind = EVENT_SWITCH, .tid = prev, .switched.next_tid = next });
}

static void put_start(const struct sink *sink)
{
	const char *argv[] = { "app" };
	const struct process_info process = { .start_ns = 1, .argc = 1, .argv = argv };
	const struct thread_info thread = {
		.traced = true, .pid = BUSY, .start_ns = 1, .name = "app"
	};

	put(sink, (struct event){ .ts = START + 1,
				  .kind = EVENT_CLOCKS,
				  .clocks = { START + 1, START + 1, START + 1 } });
	put(sink,
	    (struct event){
		    .ts = START + 10, .kind = EVENT_PROCESS, .tid = BUSY, .process = &process });
	for (uint32_t tid = BUSY; tid <= QUIET; tid++)
		put(sink, (struct event){ .ts = START + 10 + tid,
					  .kind = EVENT_THREAD,
					  .tid = tid,
					  .thread = &thread });
}

static void put_until_burst(const struct sink *sink)
{
	put_start(sink);
	put_switch(sink, START + 100, 0, BUSY);
	put_words(sink, START + 200, BUSY, 0, "(outer");
	put_words(sink, BURST, BUSY, 0, "a (b ) c d (e");
	put_words(sink, BURST, BUSY, 1, "(j ) (k");
	put_source(sink, BURST, "l");
	put_source(sink, BURST, NULL);
	put_source(sink, BURST, "m");
	put_switch(sink, BURST, BUSY, QUIET);
	put_switch(sink, BURST, QUIET, BUSY);
	put_switch(sink, BURST, BUSY, QUIET);
}

static void put_after_burst(const struct sink *sink)
{
	put_words(sink, BURST + 1, QUIET, 0, "h");
	put_switch(sink, BURST + 1, QUIET, BUSY);
	put_words(sink, BURST + 1, BUSY, 0, "f )");
	put_words(sink, BURST + 1, BUSY, 1, ")");
	put_source(sink, BURST + 1, NULL);
	put_words(sink, BURST + 2, QUIET, 0, "i");
	put_words(sink, BURST + 500, BUSY, 0, ") g");
	put_switch(sink, BURST + 600, BUSY, 0);
}

static struct trace_header new_header(void)
{
	struct trace_header header = { .start_ns = START };

	trace_header__describe_host(&header);
	return header;
}

static int record(const struct trace_header *header)
{
	int fd = memfd_create("trace", 0);
	struct trace_file file = trace_file__open(fd, header, DEFAULT_COMPRESSION);

	put_until_burst(&file.sink);
	put_after_burst(&file.sink);
	put(&file.sink, (struct event){ .ts = END, .kind = EVENT_END });
	trace_file__close(&file);
	return fd;
}

static int put_in_piece(void *splitter, const struct event *event)
{
	return splitter__put(splitter, event);
}

static void rotate_at_burst(const struct trace_header *header, int pieces[2])
{
	CLEANUP(splitter__free) struct splitter splitter;
	struct sink sink;

	pieces[0] = memfd_create("first", 0);
	pieces[1] = memfd_create("second", 0);
	assert_int_equal(splitter__init(&splitter, header, DEFAULT_COMPRESSION, false), 0);
	sink = state__sink(splitter.state, (struct sink){ put_in_piece, &splitter });
	assert_int_equal(splitter__begin(&splitter, pieces[0], "first", 0), 0);
	put_until_burst(&sink);
	assert_int_equal(splitter__end(&splitter, BURST), 0);
	assert_int_equal(splitter__begin(&splitter, pieces[1], "second", BURST), 0);
	put_after_burst(&sink);
	assert_int_equal(splitter__end(&splitter, END), 0);
}

static struct timeline *open_timeline(const int *fds, size_t count)
{
	struct input inputs[MAX_INPUTS];
	struct timeline *timeline;

	for (size_t i = 0; i < count; i++)
		inputs[i] = (struct input){ .path = "input", .fd = fds[i] };
	assert_int_equal(timeline__open(inputs, count, &timeline), 0);
	return timeline;
}

static int export(struct timeline *timeline, struct cut cut)
{
	struct export_target target = { .fd = memfd_create("output", 0), .name = "output" };
	uint64_t events;

	assert_int_equal(export__write(timeline, &cut, &perfetto_format, &target, &events), 0);
	return target.fd;
}

static int convert(const int *fds, size_t count, struct cut cut)
{
	struct timeline *timeline = open_timeline(fds, count);
	int fd = export(timeline, cut);

	timeline__close(timeline);
	return fd;
}

static struct trace_reader *open_reader(int fd)
{
	struct trace_reader *reader;

	lseek(fd, 0, SEEK_SET);
	assert_int_equal(trace_reader__open(fd, "trace", names, &reader), 0);
	return reader;
}

#define APPEND(track, ...) \
	snprintf((track) + strlen(track), sizeof(track) - strlen(track), __VA_ARGS__)

static void note(struct tracks *tracks, const struct event *event)
{
	char word[32] = ") ";

	if (event->kind == EVENT_SWITCH)
		APPEND(tracks->cpu, "%u ", event->switched.next_tid);
	if (event->kind == EVENT_SOURCE && event->source->type == SOURCE_END)
		APPEND(tracks->source, ") ");
	else if (event->kind == EVENT_SOURCE)
		APPEND(tracks->source, "(%s ", event->source->name->text);
	if (!event__is_slice(event))
		return;
	assert_false(event__has_arg(event, NAME_UNFINISHED) || event__has_arg(event, NAME_BEGAN));
	if (event->kind != EVENT_SLICE_END)
		snprintf(word, sizeof(word), "%s%s ", event->kind == EVENT_SLICE_BEGIN ? "(" : "",
			 event->slice.name->text);
	if (event->slice.lane)
		APPEND(tracks->lane, "%s", word);
	else if (event->tid == BUSY)
		APPEND(tracks->busy, "%s", word);
	else
		APPEND(tracks->quiet, "%s", word);
}

/* It also checks that the file stands alone: each end has its begin, and each thread is known. */
static struct tracks read_tracks(int fd)
{
	struct trace_reader *reader = open_reader(fd);
	struct state *state = trace_reader__state(reader);
	struct tracks tracks = { 0 };
	const struct event *event;
	struct event last = { 0 };

	state__claim(state, (struct slot_sizes){ 0 }, SLICES_WITHOUT_ARGS);
	while (trace_reader__next(reader, &event) > 0) {
		const struct live_thread *thread = state__thread(state, 0, event->tid);

		assert_true(last.ts <= event->ts);
		last = *event;
		if (event->kind == EVENT_SLICE_END)
			assert_non_null(state->slice);
		if (event__is_slice(event) && event->tid)
			assert_true(thread && thread->is_described);
		if (event->ts > trace_reader__header(reader)->resumes_ns)
			note(&tracks, event);
	}
	assert_int_equal(last.kind, EVENT_END);
	assert_int_equal(trace_reader__damage(reader).bad_chunks, 0);
	trace_reader__close(reader);
	return tracks;
}

static void assert_holds(int fd, const struct tracks *expected)
{
	struct tracks tracks = read_tracks(fd);

	assert_string_equal(tracks.busy, expected->busy);
	assert_string_equal(tracks.quiet, expected->quiet);
	assert_string_equal(tracks.lane, expected->lane);
	assert_string_equal(tracks.source, expected->source);
	assert_string_equal(tracks.cpu, expected->cpu);
}

static void assert_merge_holds(int first, int second, const struct tracks *expected)
{
	AUTO_CLOSE int merged = convert((int[]){ second, first }, 2, (struct cut){ 0 });

	assert_holds(merged, expected);
}

static void assert_ties_pass_the_end(int fd)
{
	struct trace_reader *reader = open_reader(fd);
	const struct event *event;
	uint64_t last_ts = 0;

	while (trace_reader__next(reader, &event) > 0)
		last_ts = event->ts;
	assert_int_equal(trace_reader__declared_end(reader), BURST);
	assert_true(last_ts > BURST + 2);
	trace_reader__close(reader);
}

static void a_burst_at_a_rotation_is_merged_once(void **unused)
{
	struct trace_header header = new_header();
	int pieces[2];

	(void)unused;
	rotate_at_burst(&header, pieces);
	assert_ties_pass_the_end(pieces[0]);
	assert_holds(pieces[0], &until_burst);
	assert_holds(pieces[1], &after_burst);
	assert_merge_holds(pieces[0], pieces[1], &everything);
	close(pieces[0]);
	close(pieces[1]);
}

static void a_copy_of_a_piece_still_meets_the_next(void **unused)
{
	AUTO_CLOSE int copy = -1;
	struct trace_header header = new_header();
	int pieces[2];

	(void)unused;
	rotate_at_burst(&header, pieces);
	copy = convert(pieces, 1, (struct cut){ 0 });
	assert_holds(copy, &until_burst);
	assert_merge_holds(copy, pieces[1], &everything);
	close(pieces[0]);
	close(pieces[1]);
}

static void a_piece_that_is_named_twice_still_meets_the_next(void **unused)
{
	struct trace_header header = new_header();
	AUTO_CLOSE int merged = -1;
	int pieces[2];

	(void)unused;
	rotate_at_burst(&header, pieces);
	merged = convert((int[]){ pieces[0], pieces[0], pieces[1] }, 3, (struct cut){ 0 });
	assert_holds(merged, &everything);
	close(pieces[0]);
	close(pieces[1]);
}

/* As with two dumps of the flight recorder, the later piece holds the burst too. */
static void a_burst_at_the_end_of_an_overlap_is_merged_once(void **unused)
{
	struct trace_header header = new_header();
	AUTO_CLOSE int whole = record(&header);
	AUTO_CLOSE int later = convert(&whole, 1, (struct cut){ .from_ns = BURST_AFTER / 2 });
	int pieces[2];

	(void)unused;
	rotate_at_burst(&header, pieces);
	assert_merge_holds(pieces[0], later, &everything);
	close(pieces[0]);
	close(pieces[1]);
}

/* A recording with one instant at the burst's time, and one a nanosecond later. */
static int record_instants(const char *first, const char *second)
{
	struct trace_header header = new_header();
	int fd = memfd_create("trace", 0);
	struct trace_file file = trace_file__open(fd, &header, DEFAULT_COMPRESSION);

	put_start(&file.sink);
	put_words(&file.sink, BURST, BUSY, 0, first);
	put_words(&file.sink, BURST + 1, QUIET, 0, second);
	put(&file.sink, (struct event){ .ts = END, .kind = EVENT_END });
	trace_file__close(&file);
	return fd;
}

/* Ties between inputs arise only in the merge, so it is the cut's writer that moves them. */
static void a_burst_at_a_cut_of_merged_inputs_is_merged_once(void **unused)
{
	int recordings[] = { record_instants("a", "b"), record_instants("c", "d"),
			     record_instants("e", "f"), record_instants("g", "h") };
	struct timeline *timeline = open_timeline(recordings, ARRAY_SIZE(recordings));
	AUTO_CLOSE int whole = export(timeline, (struct cut){ 0 });
	AUTO_CLOSE int first = export(timeline, (struct cut){ .to_ns = BURST_AFTER });
	AUTO_CLOSE int second = export(timeline, (struct cut){ .from_ns = BURST_AFTER });
	AUTO_CLOSE int overlapping = export(timeline, (struct cut){ .from_ns = BURST_AFTER / 2 });
	/* The order among inputs is arbitrary, so the uncut merge gives it. */
	struct tracks all = read_tracks(whole), until_cut = all, after_cut = all;

	(void)unused;
	timeline__close(timeline);
	for (size_t i = 0; i < ARRAY_SIZE(recordings); i++)
		close(recordings[i]);
	assert_int_equal(strlen(all.busy), strlen("a c e g "));
	assert_int_equal(strlen(all.quiet), strlen("b d f h "));
	until_cut.quiet[0] = after_cut.busy[0] = '\0';
	assert_ties_pass_the_end(first);
	assert_holds(first, &until_cut);
	assert_holds(second, &after_cut);
	assert_merge_holds(first, second, &all);
	assert_merge_holds(first, overlapping, &all);
}

static char *text_of(int fd)
{
	struct trace_reader *reader = open_reader(fd);
	const struct event *event;
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	while (trace_reader__next(reader, &event) > 0)
		event_text__print(stream, event);
	fclose(stream);
	trace_reader__close(reader);
	return text;
}

static void converting_moves_no_event(void **unused)
{
	struct trace_header header = new_header();
	int files[3] = { record(&header) };

	(void)unused;
	assert_holds(files[0], &everything);
	rotate_at_burst(&header, files + 1);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO_CLOSE int original = files[i];
		AUTO_CLOSE int copy = convert(&original, 1, (struct cut){ 0 });
		AUTO_FREE char *before = text_of(original);
		AUTO_FREE char *after = text_of(copy);

		assert_string_equal(before, after);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_burst_at_a_rotation_is_merged_once),
		cmocka_unit_test(a_copy_of_a_piece_still_meets_the_next),
		cmocka_unit_test(a_piece_that_is_named_twice_still_meets_the_next),
		cmocka_unit_test(a_burst_at_the_end_of_an_overlap_is_merged_once),
		cmocka_unit_test(a_burst_at_a_cut_of_merged_inputs_is_merged_once),
		cmocka_unit_test(converting_moves_no_event),
	};
	int failures;

	names = names__create();
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	names__destroy(names);
	return failures;
}
