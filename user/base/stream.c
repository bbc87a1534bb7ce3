#include "base/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/util.h"

#define BLOCK_BYTES (128 * KIB)
#define ZLIB_ANY_HEADER (MAX_WBITS + 32)

struct stream_source {
	int fd;
	bool file_ended, is_in_frame;
	z_stream *gzip;
	ZSTD_DCtx *zstd;
	uint64_t block_offset;
	size_t used, size;
	uint8_t block[BLOCK_BYTES];
};

static int read_block(struct stream *stream)
{
	struct stream_source *source = stream->source;
	ssize_t got = io__read_all(source->fd, source->block, BLOCK_BYTES);

	if (got < 0) {
		errno = (int)-got;
		return log__errno("cannot read %s", stream->name);
	}
	source->block_offset += source->size;
	source->used = 0;
	source->size = (size_t)got;
	source->file_ended = source->size < BLOCK_BYTES;
	return 0;
}

static bool starts_with(const struct stream_source *source, const char *magic)
{
	return source->size >= strlen(magic) && memcmp(source->block, magic, strlen(magic)) == 0;
}

static int choose_codec(struct stream *stream)
{
	static const char *const others[][2] = {
		{ "\xfd"
		  "7zXZ",
		  "xz" },
		{ "BZh", "bzip2" },
		{ "\x04\x22\x4d\x18", "lz4" },
		{ "LZ4Block", "lz4" },
		{ "\x82SNAPPY", "snappy" },
		{ "PK\x03\x04", "zip" },
	};
	struct stream_source *source = stream->source;

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (starts_with(source, others[i][0]))
			return log__fail(ENOTSUP,
					 "%s is compressed with %s, and weft reads only gzip and "
					 "zstd; unpack it first",
					 stream->name, others[i][1]);
	if (starts_with(source, "\x28\xb5\x2f\xfd") && !(source->zstd = ZSTD_createDCtx()))
		return log__out_of_memory();
	if (starts_with(source, "\x1f\x8b") &&
	    (!(source->gzip = calloc(1, sizeof(z_stream))) ||
	     inflateInit2(source->gzip, ZLIB_ANY_HEADER) != Z_OK))
		return log__out_of_memory();
	stream->is_compressed = source->zstd || source->gzip;
	return 0;
}

int stream__open(struct stream *stream, int fd, const char *name)
{
	int error;

	*stream = (struct stream){ .name = name, .source = calloc(1, sizeof(*stream->source)) };
	if (!stream->source)
		return log__out_of_memory();
	stream->source->fd = fd;
	error = read_block(stream);
	return error ? error : choose_codec(stream);
}

void stream__close(struct stream *stream)
{
	if (stream->source) {
		if (stream->source->gzip)
			inflateEnd(stream->source->gzip);
		free(stream->source->gzip);
		ZSTD_freeDCtx(stream->source->zstd);
	}
	free(stream->source);
	stream->source = NULL;
	buffer__free(&stream->window);
}

/* Each of these returns what is wrong with the data, or NULL. */
static const char *expand_zstd(struct stream_source *source, struct buffer *window)
{
	ZSTD_inBuffer in = { source->block, source->size, source->used };
	ZSTD_outBuffer out = { window->data + window->size, BLOCK_BYTES, 0 };
	size_t result = ZSTD_decompressStream(source->zstd, &out, &in);

	if (in.pos > source->used || out.pos)
		source->is_in_frame = result != 0;
	source->used = in.pos;
	window->size += out.pos;
	return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *expand_gzip(struct stream_source *source, struct buffer *window)
{
	z_stream *gzip = source->gzip;
	int result;

	gzip->next_in = source->block + source->used;
	gzip->avail_in = (uInt)(source->size - source->used);
	gzip->next_out = window->data + window->size;
	gzip->avail_out = BLOCK_BYTES;
	result = inflate(gzip, Z_NO_FLUSH);
	source->used = source->size - gzip->avail_in;
	window->size += BLOCK_BYTES - gzip->avail_out;
	if (result != Z_BUF_ERROR)
		source->is_in_frame = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		result = inflateReset(gzip);
	return result == Z_OK || result == Z_BUF_ERROR ? NULL : gzip->msg ? gzip->msg : "bad data";
}

static int take_block(struct stream *stream)
{
	struct stream_source *source = stream->source;
	struct buffer *window = &stream->window;
	size_t before = window->size;
	const char *fault = NULL;
	uint64_t position;

	if (!buffer__reserve(window, BLOCK_BYTES))
		return log__out_of_memory();
	if (stream->is_compressed) {
		fault = source->zstd ? expand_zstd(source, window) : expand_gzip(source, window);
	} else {
		buffer__append(window, source->block + source->used, source->size - source->used);
		source->used = source->size;
	}
	position = source->block_offset + source->used;
	if (fault)
		return log__fail(EBADMSG, "%s: cannot decompress at byte %" PRIu64 ": %s",
				 stream->name, position, fault);
	if (stream->offset + window->size > (position + BLOCK_BYTES) * MAX_EXPANSION)
		return log__fail(E2BIG,
				 "%s expands more than %d times by byte %" PRIu64
				 ", which is the limit",
				 stream->name, MAX_EXPANSION, position);
	stream->has_ended =
		source->file_ended && source->used == source->size && window->size == before;
	stream->is_torn = stream->has_ended && source->is_in_frame;
	return 0;
}

int stream__fill(struct stream *stream, size_t size)
{
	struct stream_source *source = stream->source;
	int error = 0;

	while (!error && stream->window.size < size && !stream->has_ended)
		error = source->used == source->size && !source->file_ended ? read_block(stream)
									    : take_block(stream);
	return error;
}

void stream__skip(struct stream *stream, size_t size)
{
	if (!size)
		return;
	stream->window.size -= size;
	memmove(stream->window.data, stream->window.data + size, stream->window.size);
	stream->offset += size;
}
