/* No damage to a header changes a figure, and none changes anything else in silence. */
#include <string.h>
#include <sys/mman.h>

#include "base/util.h"
#include "formats/perfetto/header_packets.h"
#include "formats/perfetto/read/file_reader.h"
#include "unit.h"

#define HOSTS 2

static void check_headers(const struct trace_header *read, const struct trace_header *written,
			  bool has_warned)
{
	for (size_t host = 0; host < HOSTS; host++) {
		assert_int_equal(read[host].start_ns, written[host].start_ns);
		assert_int_equal(read[host].resumes_ns, written[host].resumes_ns);
		assert_int_equal(read[host].cpu_count, written[host].cpu_count);
		assert_int_equal(read[host].host_count, HOSTS);
		if (!has_warned)
			assert_memory_equal(&read[host], &written[host], sizeof(*read));
	}
}

/* Returns whether it opened. Messages go to `messages`, and a failure needs one. */
static bool open_and_check(int fd, int messages, const struct trace_header *written)
{
	AUTO_CLOSE int original = dup(STDERR_FILENO);
	off_t said = lseek(messages, 0, SEEK_END);
	struct file_reader *reader;
	bool has_warned;
	int error;

	lseek(fd, 0, SEEK_SET);
	dup2(messages, STDERR_FILENO);
	error = file_reader__open(fd, "trace", &reader);
	dup2(original, STDERR_FILENO);
	has_warned = lseek(messages, 0, SEEK_END) > said;
	if (error) {
		assert_true(has_warned);
		return false;
	}
	check_headers(file_reader__headers(reader), written, has_warned);
	file_reader__close(reader);
	return true;
}

static void any_flipped_bit_is_harmless_or_named(void **state)
{
	const struct trace_header header = { .format_version = TRACE_FORMAT_VERSION,
					     .start_ns = 123456789000,
					     .resumes_ns = 123456789100,
					     .cpu_count = 8,
					     .host_count = HOSTS,
					     .recording_id = 77,
					     .host = "north",
					     .options = "record" };
	const struct trace_header headers[HOSTS] = { header, header };
	CLEANUP(buffer__free) struct buffer file = { 0 };
	AUTO_CLOSE int fd = memfd_create("trace", 0), messages = memfd_create("messages", 0);
	size_t opened = 0;

	(void)state;
	assert_int_equal(header_packets__encode(headers, DEFAULT_COMPRESSION, &file), 0);
	assert_int_equal(pwrite(fd, file.data, file.size, 0), file.size);
	assert_true(open_and_check(fd, messages, headers));
	assert_int_equal(lseek(messages, 0, SEEK_END), 0);
	for (size_t bit = 0; bit < file.size * 8; bit++) {
		file.data[bit / 8] ^= 1 << bit % 8;
		assert_int_equal(pwrite(fd, file.data, file.size, 0), file.size);
		assert_true(file_reader__recognises(bytes__of(&file)));
		opened += open_and_check(fd, messages, headers);
		file.data[bit / 8] ^= 1 << bit % 8;
	}
	assert_true(opened > file.size * 8 * 3 / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_flipped_bit_is_harmless_or_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
