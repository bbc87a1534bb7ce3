/* Reading gives back the events that were written, also from a torn or damaged file. */
#include <string.h>
#include <sys/mman.h>

#include "base/vector.h"
#include "event_text.h"
#include "fake_kernel.h"
#include "formats/perfetto/native_sources.h"
#include "formats/perfetto/read/reader.h"
#include "formats/perfetto/write/ties.h"
#include "model/tee.h"
#include "trace_file.h"
#include "unit.h"

#define LONG_RUN 120000

struct lines {
	FILE *stream;
	char *text;
	size_t size;
	VECTOR(char *) sorted;
};

struct recording {
	int fd;
	struct ties ties; /* moves events as the writer does */
	struct lines written;
	uint64_t newest_ts;
};

static void open_lines(struct lines *lines)
{
	*lines = (struct lines){ 0 };
	lines->stream = open_memstream(&lines->text, &lines->size);
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static size_t count_lines(const struct lines *lines)
{
	return lines->sorted.count;
}

/* Late begins are written out of order and may tie, so the two sides are compared sorted. */
static void close_lines(struct lines *lines)
{
	fclose(lines->stream);
	for (char *line = lines->text, *end; line < lines->text + lines->size; line = end + 1) {
		end = memchr(line, '\n', (size_t)(lines->text + lines->size - line));
		*end = '\0';
		vector__append(&lines->sorted, line);
	}
	vector__sort(&lines->sorted, compare_lines);
}

static void free_lines(struct lines *lines)
{
	free(lines->text);
	vector__free(&lines->sorted);
}

/* Perfetto's kernel events cannot be unfinished, so such a hard interrupt is one not handled. */
static struct source_event as_kernel_event(struct source_event source, struct arg args[2])
{
	static const struct name handled = { .text = "handled" };

	if (source.arg_count != 2 || source.args[1].key != &known_names[NAME_UNFINISHED])
		return source;
	args[0] = source.args[0];
	args[1] = (struct arg){ .key = &handled };
	source.args = args;
	source.arg_count = strcmp(args[0].key->text, "irq") == 0 ? 2 : 1;
	return source;
}

static int remember(void *context, const struct event *event)
{
	struct recording *recording = context;
	struct event written = *ties__break(&recording->ties, event);
	struct source_event source;
	struct arg args[2];

	if (event->kind == EVENT_SOURCE && native_sources__have(event)) {
		source = as_kernel_event(*event->source, args);
		written.source = &source;
	}
	if (event->kind != EVENT_WATERMARK && event->kind != EVENT_END)
		recording->newest_ts = MAX(recording->newest_ts, written.ts);
	if (event->kind == EVENT_END)
		written.ts = MAX(written.ts, recording->newest_ts);
	if (event->kind != EVENT_WATERMARK)
		event_text__print(recording->written.stream, &written);
	return 0;
}

static void record(struct recording *recording, struct fake_options options, enum codec_kind codec)
{
	struct trace_header header = { .start_ns = FAKE_START_TS };
	struct names *names = names__create();
	struct trace_file file;
	struct tee tee;

	trace_header__describe_host(&header);
	*recording = (struct recording){ .fd = memfd_create("trace", 0) };
	open_lines(&recording->written);
	file = trace_file__open(recording->fd, &header,
				(struct compression){ .kind = codec, .level = 1 });
	recording->ties = ties__init(file.state, ties__claim(file.state));
	fake_kernel__run(
		&options, names,
		state__sink(file.state, tee__sink(&tee, (struct sink){ remember, recording },
						  trace_writer__sink(file.writer))));
	ties__free(&recording->ties);
	trace_file__close(&file);
	names__destroy(names);
	close_lines(&recording->written);
}

static void discard(struct recording *recording)
{
	free_lines(&recording->written);
	close(recording->fd);
}

static bool marks_a_gap(const char *line)
{
	return strstr(line, "\tgap_") || strstr(line, "events lost") ||
	       strstr(line, "(name lost)") || strstr(line, "vacancy=2");
}

/* Checks the order, and that only a gap is made up. Returns how much of what was written it read.
 */
static size_t read_back(const struct recording *recording, struct file_damage *damage)
{
	struct names *names = names__create();
	struct trace_reader *reader;
	const struct event *event;
	struct lines read;
	uint64_t last_ts = 0;
	size_t count = 0, at = 0;
	int result;

	lseek(recording->fd, 0, SEEK_SET);
	open_lines(&read);
	assert_int_equal(trace_reader__open(recording->fd, "trace", names, &reader), 0);
	while ((result = trace_reader__next(reader, &event)) > 0) {
		assert_true(event->ts >= last_ts);
		last_ts = event->ts;
		event_text__print(read.stream, event);
	}
	assert_int_equal(result, 0);
	*damage = trace_reader__damage(reader);
	trace_reader__close(reader);
	names__destroy(names);
	close_lines(&read);
	for (size_t i = 0; i < count_lines(&read); i++) {
		char **written = recording->written.sorted.items;
		const char *line = read.sorted.items[i];

		while (at + 1 < count_lines(&recording->written) && strcmp(written[at], line) < 0)
			at++;
		assert_true(at < count_lines(&recording->written));
		if (damage->bad_chunks && strcmp(written[at], line) != 0 && marks_a_gap(line))
			continue;
		assert_string_equal(written[at++], line);
		count++;
	}
	free_lines(&read);
	return count;
}

static void every_event_comes_back(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 48; seed++) {
		struct fake_options options = { .seed = seed,
						.steps = seed < 12 ? LONG_RUN : 3000,
						.lossy = seed & 1,
						.min_duration_ns = seed & 2 ? 2000 : 0 };
		struct recording recording;
		struct file_damage damage;

		record(&recording, options, seed % 3);
		assert_int_equal(read_back(&recording, &damage), count_lines(&recording.written));
		assert_true(!damage.torn && !damage.bad_chunks);
		discard(&recording);
	}
}

static void a_torn_file_gives_its_whole_chunks(void **state)
{
	(void)state;
	for (enum codec_kind codec = CODEC_NONE; codec <= CODEC_ZSTD; codec++) {
		struct recording recording;
		struct file_damage damage;
		size_t before;

		record(&recording, (struct fake_options){ .seed = codec, .steps = LONG_RUN },
		       codec);
		before = count_lines(&recording.written);
		for (off_t size = lseek(recording.fd, 0, SEEK_END) - 1, cuts = 0; cuts < 3;
		     size = size * 2 / 3, cuts++) {
			size_t count;

			assert_int_equal(ftruncate(recording.fd, size), 0);
			count = read_back(&recording, &damage);
			assert_true(count > 0 && count < before);
			assert_true(damage.torn && !damage.bad_chunks);
			before = count;
		}
		discard(&recording);
	}
}

static void a_damaged_chunk_costs_only_itself(void **state)
{
	(void)state;
	for (enum codec_kind codec = CODEC_NONE; codec <= CODEC_ZSTD; codec++) {
		struct recording recording;
		struct file_damage damage;
		size_t count, all;

		record(&recording, (struct fake_options){ .seed = codec, .steps = LONG_RUN },
		       codec);
		all = count_lines(&recording.written);
		assert_int_equal(
			pwrite(recording.fd, "damage", 6, lseek(recording.fd, 0, SEEK_END) / 3), 6);
		count = read_back(&recording, &damage);
		assert_true(count < all && count > all * 3 / 4);
		assert_true(damage.bad_chunks == 1 && !damage.torn);
		discard(&recording);
	}
}

static void other_files_and_later_formats_are_refused(void **state)
{
	struct trace_header header = { .format_version = TRACE_FORMAT_VERSION + 1 };
	AUTO_CLOSE int fd = memfd_create("trace", 0);
	struct trace_file file;
	struct trace_reader *reader;

	(void)state;
	assert_true(trace_reader__open(fd, "empty", NULL, &reader) < 0);
	file = trace_file__open(fd, &header, DEFAULT_COMPRESSION);
	trace_file__close(&file);
	lseek(fd, 0, SEEK_SET);
	assert_true(trace_reader__open(fd, "later", NULL, &reader) < 0);
	assert_int_equal(pwrite(fd, "{\"traceEvents\":[]}", 18, 0), 18);
	lseek(fd, 0, SEEK_SET);
	assert_true(trace_reader__open(fd, "json", NULL, &reader) < 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_comes_back),
		cmocka_unit_test(a_torn_file_gives_its_whole_chunks),
		cmocka_unit_test(a_damaged_chunk_costs_only_itself),
		cmocka_unit_test(other_files_and_later_formats_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
