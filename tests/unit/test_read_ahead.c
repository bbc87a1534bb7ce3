/* Reading gives the same events, names and messages, in the same order, with any number of threads.
 */
#include <dirent.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "base/io.h"
#include "event_text.h"
#include "formats/perfetto/read/reader.h"
#include "formats/perfetto/schema.h"
#include "trace_file.h"
#include "unit.h"

#define START_TS 1000000
#define ROUNDS 3000
#define LONG_NAME "%0400u"
#define MARKER_OFFSET 5
#define READERS 5

DEFINE_VECTOR(offset_vector, size_t);

struct sample_file {
	struct buffer bytes;
	struct offset_vector chunks; /* where each begins */
};

static const struct name *fresh_name(struct names *names, uint32_t number)
{
	char text[MAX_NAME_LENGTH];

	snprintf(text, sizeof(text), LONG_NAME, number);
	return names__intern(names, text);
}

/* Every place that can hold a name gets a new one or a recent one. Long names fill chunks fast. */
static void put_round(const struct sink *sink, struct names *names, uint32_t round)
{
	const struct name *new = fresh_name(names, round),
			  *recent = fresh_name(names, round * 7 / 8);
	const struct name *module = fresh_name(names, ROUNDS + round / 100);
	uint64_t ts = START_TS + 10 * (uint64_t)round;
	struct arg args[] = { { .key = recent, .type = ARG_NAME, .name = new } };
	struct arg number = { .key = new };
	struct stack_frame frame = { new, module, recent, new, recent, .line = 1 };
	struct sample sample = { .pid = 1, .at_ns = ts, .depth = 1, .frames = &frame };
	struct source_event source = { SOURCE_INSTANT,	OWNER_DEVICE,	      1,
				       .track = module, .owner_name = module, .name = new,
				       .args = &number };
	struct event events[] = {
		{ ts + 1, EVENT_SLICE_BEGIN, .tid = 1,
		  .slice = { .name = new, .args = args, .arg_count = 1, .kind = SLICE_MARK } },
		{ ts + 2, EVENT_SLICE_END, .tid = 1, .slice = { .args = args, .arg_count = 1 } },
		{ ts + 3, EVENT_INSTANT, .tid = 1, .slice = { .name = new, .kind = SLICE_MARK } },
		{ ts + 4, EVENT_COUNTER, .tid = 1, .counter = { module, round } },
		{ ts + 5, EVENT_SOURCE, .source = &source },
		{ ts + 6, EVENT_SAMPLE, .tid = 1, .sample = &sample },
		{ ts + 7, EVENT_WATERMARK, .tid = 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_int_equal(sink__put(sink, &events[i]), 0);
}

static void put_many_names(const struct sink *sink, struct names *names)
{
	const char *const argv[] = { "namer" };
	struct process_info process = { .argc = 1, .argv = argv };
	struct thread_info thread = { .traced = true, .pid = 1, .kernel_tid = 1 };

	sink__put(sink, &(struct event){ START_TS, EVENT_PROCESS, .tid = 1, .process = &process });
	sink__put(sink, &(struct event){ START_TS, EVENT_THREAD, .tid = 1, .thread = &thread });
	for (uint32_t round = 0; round < ROUNDS; round++)
		put_round(sink, names, round);
	sink__put(sink, &(struct event){ START_TS + 10 * ROUNDS, EVENT_END, .tid = 0 });
}

static struct sample_file make_file(enum codec_kind codec)
{
	struct trace_header header = { .start_ns = START_TS };
	AUTO_CLOSE int fd = memfd_create("trace", 0);
	struct names *names = names__create();
	struct sample_file made = { 0 };
	struct trace_file file;
	size_t size;

	trace_header__describe_host(&header);
	file = trace_file__open(fd, &header, (struct compression){ .kind = codec, .level = 1 });
	put_many_names(&file.sink, names);
	trace_file__close(&file);
	names__destroy(names);
	size = made.bytes.size = (size_t)lseek(fd, 0, SEEK_END);
	made.bytes.data = malloc(size);
	made.bytes.capacity = size;
	assert_int_equal(pread(fd, made.bytes.data, size, 0), size);
	for (uint8_t *at = made.bytes.data, *end = at + size;
	     (at = memmem(at, (size_t)(end - at), sync_marker, sizeof(sync_marker))); at++)
		vector__append(&made.chunks, (size_t)(at - made.bytes.data) - MARKER_OFFSET);
	assert_true(made.chunks.count > 12);
	return made;
}

static void free_file(struct sample_file *file)
{
	buffer__free(&file->bytes);
	vector__free(&file->chunks);
}

static int count_threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	int count = 0;

	assert_non_null(tasks);
	while (readdir(tasks))
		count++;
	closedir(tasks);
	return count;
}

struct reading_run {
	struct names *names;
	struct decode_pool pool;
	struct trace_reader *readers[READERS];
	int fds[READERS];
	size_t count;
};

static void open_readers(struct reading_run *run, const struct buffer *bytes, size_t count)
{
	*run = (struct reading_run){ .names = names__create(), .count = count };
	for (size_t i = 0; i < count; i++) {
		run->fds[i] = memfd_create("trace", 0);
		assert_int_equal(pwrite(run->fds[i], bytes->data, bytes->size, 0), bytes->size);
		assert_int_equal(
			trace_reader__open(run->fds[i], "trace", run->names, &run->readers[i]), 0);
		if (count > 1)
			trace_reader__share_threads(run->readers[i], &run->pool);
	}
}

static void close_readers(struct reading_run *run)
{
	for (size_t i = 0; i < run->count; i++) {
		trace_reader__close(run->readers[i]);
		close(run->fds[i]);
	}
	assert_int_equal(run->pool.promised_bytes, 0);
	decode_pool__free(&run->pool);
	names__destroy(run->names);
}

/* A consumer interns names too, and their ids show when the reader's were interned. */
static bool transcribe_next(struct reading_run *run, struct trace_reader *reader, uint32_t turn,
			    FILE *out)
{
	const struct event *event;
	int result = trace_reader__next(reader, &event);

	if (result <= 0) {
		fprintf(out, "ends with %d, torn %d\n", result, trace_reader__damage(reader).torn);
		return false;
	}
	event_text__print(out, event);
	if (event->kind == EVENT_SLICE_BEGIN)
		fprintf(out, "%u %u %" PRIu64 "\n", event->slice.name->id,
			fresh_name(run->names, 2 * ROUNDS + turn)->id,
			trace_reader__damage(reader).bad_chunks);
	return true;
}

/* Readers take turns until the first one ends. Messages stand among the events. */
static char *transcribe(const struct buffer *bytes, size_t readers, const char *threads)
{
	FILE *real_stderr = stderr;
	struct reading_run run;
	char *text;
	size_t size;

	setenv("WEFT_THREADS", threads, 1);
	open_readers(&run, bytes, readers);
	stderr = open_memstream(&text, &size);
	for (uint32_t turn = 0; transcribe_next(&run, run.readers[0], turn, stderr); turn++)
		for (size_t i = 1; i < readers; i++)
			if (turn % (4 * i) == 0)
				transcribe_next(&run, run.readers[i], turn, stderr);
	fclose(stderr);
	stderr = real_stderr;
	close_readers(&run);
	return text;
}

/* Returns what was read, for the caller to free. */
static char *check_threads_agree(const struct buffer *bytes, size_t readers)
{
	static const char *const counts[] = { "1", "64" };
	char *alone = transcribe(bytes, readers, "0");

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		AUTO_FREE char *together = transcribe(bytes, readers, counts[i]);

		assert_true(strcmp(alone, together) == 0);
	}
	return alone;
}

static void assert_rejected(const char *text, size_t offset)
{
	char message[64];

	snprintf(message, sizeof(message), "is damaged at byte %zu;", offset);
	assert_non_null(strstr(text, message));
}

static void a_whole_file_reads_alike(void **state)
{
	CLEANUP(free_file) struct sample_file file = make_file(CODEC_ZSTD);
	AUTO_FREE char *text = check_threads_agree(&file.bytes, 1);

	(void)state;
	assert_null(strstr(text, "damaged"));
	assert_non_null(strstr(text, "ends with 0, torn 0"));
}

/* Its checksum is right, so only decoding shows that it is damaged. */
static void insert_nonsense(struct sample_file *file, size_t offset)
{
	struct chunk_framer framer = { .compression = DEFAULT_COMPRESSION };
	struct buffer nonsense = { 0 }, joined = { 0 };

	buffer__append(&nonsense, "nonsense", strlen("nonsense"));
	buffer__append(&joined, file->bytes.data, offset);
	assert_int_equal(chunk__frame(&framer, &nonsense, (struct chunk_place){ 0 }, &joined), 0);
	buffer__append(&joined, file->bytes.data + offset, file->bytes.size - offset);
	buffer__free(&file->bytes);
	file->bytes = joined;
	buffer__free(&nonsense);
	chunk__free_framer(&framer);
}

static void damage_is_told_in_its_turn_by_readers_that_share_threads(void **state)
{
	CLEANUP(free_file) struct sample_file file = make_file(CODEC_NONE);
	const size_t *chunks = file.chunks.items;
	AUTO_FREE char *text = NULL;

	(void)state;
	file.bytes.data[chunks[4] - 1] ^= 1;
	file.bytes.data[chunks[6] + 1] ^= 0x40;
	file.bytes.size = chunks[12] - 1;
	insert_nonsense(&file, chunks[8]);
	text = check_threads_agree(&file.bytes, READERS);
	assert_rejected(text, chunks[3]);
	assert_rejected(text, chunks[6]);
	assert_rejected(text, chunks[8]);
	assert_non_null(strstr(text, "ends with 0, torn 1"));
}

static void many_readers_use_few_threads(void **state)
{
	CLEANUP(free_file) struct sample_file file = make_file(CODEC_ZSTD);
	int before = count_threads();
	const struct event *event;
	struct reading_run run;

	(void)state;
	setenv("WEFT_THREADS", "64", 1);
	open_readers(&run, &file.bytes, READERS);
	for (size_t i = 0; i < READERS * ROUNDS; i++)
		assert_int_equal(trace_reader__next(run.readers[i % READERS], &event), 1);
	assert_true(run.pool.promised_bytes > 0);
	assert_true(count_threads() <= before + MAX_DECODE_THREADS);
	close_readers(&run);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_whole_file_reads_alike),
		cmocka_unit_test(damage_is_told_in_its_turn_by_readers_that_share_threads),
		cmocka_unit_test(many_readers_use_few_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
