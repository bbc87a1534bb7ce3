#include "formats/chrome/write/file.h"

#include <errno.h>
#include <inttypes.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "base/util.h"

/* The viewer reads the file as one string, and slows to a halt well before V8's limit on those. */
#define VIEWER_COMFORT_BYTES (256 * MIB)
/* Past this, a viewer's doubles would lose nanoseconds. */
#define EXACT_TIME_NS (1ULL << 50)

static ssize_t write_bytes(void *context, const char *bytes, size_t size)
{
	struct chrome_file *file = context;

	file->size += size;
	return gzwrite(file->file, bytes, (unsigned int)size);
}

int chrome_file__open(struct chrome_file *file, const struct export_target *target,
		      uint64_t start_ns)
{
	int fd = dup(target->fd), error;

	file->name = target->name;
	file->base_ns = start_ns < EXACT_TIME_NS ? 0 : start_ns - start_ns % NS_PER_S;
	/* With T, zlib writes the bytes as they are. */
	file->file = gzdopen(fd, target->compression.kind == CODEC_NONE ? "wT" : "w1");
	if (!file->file) {
		close_fd(&fd);
		return log__errno("cannot write %s", file->name);
	}
	file->stream = fopencookie(file, "w", (cookie_io_functions_t){ .write = write_bytes });
	error = file->stream ? json__open(&file->json, file->stream, true) : log__out_of_memory();
	if (error)
		return error;
	json__object(&file->json, NULL);
	json__text(&file->json, "displayTimeUnit", "ns");
	if (file->base_ns)
		json__integer(&file->json, "baseTimeNanoseconds", file->base_ns);
	json__array(&file->json, "traceEvents");
	return 0;
}

int chrome_file__finish(struct chrome_file *file)
{
	json__end_array(&file->json);
	json__end_object(&file->json);
	fputc('\n', file->stream);
	if (fflush(file->stream) || ferror(file->stream) || gzflush(file->file, Z_FINISH) != Z_OK)
		return log__errno("cannot write %s", file->name);
	if (file->size > VIEWER_COMFORT_BYTES)
		log__warn("%s of JSON is too much for about://tracing, which manages about "
			  "%s; " HOW_TO_CUT,
			  units__size(file->size).text, units__size(VIEWER_COMFORT_BYTES).text);
	return 0;
}

void chrome_file__close(struct chrome_file *file)
{
	json__close(&file->json);
	if (file->stream)
		fclose(file->stream);
	if (file->file)
		gzclose(file->file);
}

static void write_time(struct chrome_file *file, const char *key, uint64_t ns)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64 ".%03u", (uint64_t)(ns / NS_PER_US),
		 (unsigned int)(ns % NS_PER_US));
	json__number(&file->json, key, text);
}

void chrome_file__begin(struct chrome_file *file, const char *phase, struct chrome_row row,
			uint64_t ts, const char *name)
{
	json__object(&file->json, NULL);
	json__text(&file->json, "ph", phase);
	json__integer(&file->json, "pid", row.pid);
	json__integer(&file->json, "tid", row.tid);
	if (*phase != 'M')
		write_time(file, "ts", ts - MIN(ts, file->base_ns));
	if (name)
		json__text(&file->json, "name", name);
}

void chrome_file__end(struct chrome_file *file)
{
	json__end_object(&file->json);
	fputc('\n', file->stream);
}

void chrome_file__name(struct chrome_file *file, const char *what, struct chrome_row row,
		       const char *name)
{
	/* Perfetto reports an empty name as an error. */
	if (!*name)
		return;
	chrome_file__begin(file, "M", row, 0, what);
	json__object(&file->json, "args");
	json__text(&file->json, "name", name);
	json__end_object(&file->json);
	chrome_file__end(file);
}
