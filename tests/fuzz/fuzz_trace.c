/* weft's own files. Other bytes become a chunk's packets, so that no checksum is in the way. */
#include "formats/perfetto/chunk.h"
#include "formats/perfetto/header_packets.h"
#include "formats/perfetto/read/file_reader.h"
#include "pipeline.h"

static struct memory_file wrap(const uint8_t *data, size_t size)
{
	struct trace_header header = { .format_version = TRACE_FORMAT_VERSION,
				       .host_count = 1,
				       .host = "a" };
	CLEANUP(chunk__free_framer) struct chunk_framer framer = { 0 };
	CLEANUP(buffer__free) struct buffer file = { 0 };

	header_packets__encode(&header, framer.compression, &file);
	chunk__frame(&framer, &(struct buffer){ (uint8_t *)data, size, size },
		     (struct chunk_place){ 0 }, &file);
	return memory_file__create(file.data, file.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	MEMORY_FILE file = file_reader__recognises((struct bytes){ data, size })
				   ? memory_file__create(data, size)
				   : wrap(data, size);
	/* With a shift, the same file is a second recording of its host. */
	const struct input inputs[] = { { .path = file.path },
					{ .path = file.path, .shift_ns = 100 } };

	report_on(file.path);
	export_all(inputs, size & CHOICE_OF_INPUTS ? 2 : 1, size);
	return 0;
}
