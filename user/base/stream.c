#include "base/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/io.h"
#include "base/log.h"
#include "base/temporary.h"
#include "base/util.h"

#define BLOCK_BYTES STREAM_BLOCK_BYTES
#define ZLIB_ANY_HEADER (MAX_WBITS + 32)

struct stream_input {
	int fd;
	off_t start; /* of the data in `fd`, or negative for a pipe */
	int copy_fd; /* what has been read of a pipe, or -1 */
	bool file_ended, is_in_frame;
	z_stream *gzip;
	ZSTD_DCtx *zstd;
	uint64_t block_offset;
	size_t used, size;
	uint8_t block[BLOCK_BYTES];
};

static int copy_block(struct stream_input *input)
{
	if (input->start < 0 && input->copy_fd >= 0 &&
	    io__write_all(input->copy_fd, input->block, input->size))
		return log__errno("cannot write a temporary file; set TMPDIR");
	return 0;
}

static int read_block(struct stream *stream)
{
	struct stream_input *input = stream->input;
	ssize_t got = io__read_all(input->fd, input->block, BLOCK_BYTES);

	if (got < 0) {
		errno = (int)-got;
		return log__errno("cannot read %s", stream->name);
	}
	input->block_offset += input->size;
	input->used = 0;
	input->size = (size_t)got;
	input->file_ended = input->size < BLOCK_BYTES;
	return copy_block(input);
}

const char *stream__packing(struct bytes start)
{
	static const struct {
		const char *name, *magic;
		size_t size, offset;
	} packings[] = {
		{ "gzip", "\x1f\x8b", 2, 0 },
		{ "zstd", "\x28\xb5\x2f\xfd", 4, 0 },
		{ "zstd", "\x50\x2a\x4d\x18", 4, 0 }, /* pzstd starts with a frame to skip */
		{ "xz", "\3757zXZ", 5, 0 },
		{ "lzma", "\x5d\0\0", 3, 0 },
		{ "lzip", "LZIP", 4, 0 },
		{ "bzip2", "BZh", 3, 0 },
		{ "lz4", "\x04\x22\x4d\x18", 4, 0 },
		{ "lz4", "\x02\x21\x4c\x18", 4, 0 },
		{ "lz4", "LZ4Block", 8, 0 },
		{ "lzf", "ZV\0", 3, 0 },
		{ "lzf", "ZV\1", 3, 0 },
		{ "lzo", "\x89LZO", 4, 0 },
		{ "snappy", "\x82SNAPPY", 7, 0 },
		{ "snappy", "\xff\x06\0\0sNaPpY", 10, 0 },
		{ "compress", "\x1f\x9d", 2, 0 },
		{ "zlib", "\x78\x01", 2, 0 },
		{ "zlib", "\x78\x9c", 2, 0 },
		{ "zlib", "\x78\xda", 2, 0 },
		{ "zip", "PK\x03\x04", 4, 0 },
		{ "7z", "7z\xbc\xaf", 4, 0 },
		{ "rar", "Rar!\x1a", 5, 0 },
		{ "tar", "ustar\00000", 8, 257 },
		{ "tar", "ustar  \0", 8, 257 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(packings); i++)
		if (start.size >= packings[i].offset + packings[i].size &&
		    !memcmp(start.data + packings[i].offset, packings[i].magic, packings[i].size))
			return packings[i].name;
	return NULL;
}

static int choose_codec(struct stream *stream)
{
	struct stream_input *input = stream->input;
	const char *packing = stream__packing((struct bytes){ input->block, input->size });

	if (!packing)
		return 0;
	if (strcmp(packing, "zstd") == 0 && !(input->zstd = ZSTD_createDCtx()))
		return log__out_of_memory();
	if (strcmp(packing, "gzip") == 0 && (!(input->gzip = calloc(1, sizeof(z_stream))) ||
					     inflateInit2(input->gzip, ZLIB_ANY_HEADER) != Z_OK))
		return log__out_of_memory();
	stream->is_compressed = input->zstd || input->gzip;
	if (!stream->is_compressed)
		return log__fail(ENOTSUP,
				 "%s is compressed with %s, and weft reads only gzip and zstd; "
				 "unpack it first",
				 stream->name, packing);
	return stream__allow_rewind(stream);
}

/* Expanding is a hundred times faster than parsing, so a bomb is found before any is parsed. */
static int measure(struct stream *stream)
{
	int error = 0;

	while (!error && !stream->has_ended) {
		stream__skip(stream, stream->window.size);
		error = stream__fill(stream, 1);
	}
	return error ? error : stream__rewind(stream);
}

int stream__open(struct stream *stream, int fd, const char *name)
{
	int error;

	*stream = (struct stream){ .name = name, .input = calloc(1, sizeof(*stream->input)) };
	if (!stream->input)
		return log__out_of_memory();
	stream->input->fd = fd;
	stream->input->start = lseek(fd, 0, SEEK_CUR);
	stream->input->copy_fd = -1;
	error = read_block(stream);
	if (!error)
		error = choose_codec(stream);
	/* gzip cannot expand more than 1,032 times. */
	return error || !stream->input->zstd ? error : measure(stream);
}

int stream__allow_rewind(struct stream *stream)
{
	struct stream_input *input = stream->input;

	if (input->start >= 0 || input->copy_fd >= 0)
		return 0;
	input->copy_fd = temporary__open();
	return input->copy_fd < 0 ? input->copy_fd : copy_block(input);
}

int stream__rewind(struct stream *stream)
{
	struct stream_input *input = stream->input;

	while (input->start < 0 && !input->file_ended) {
		int error = read_block(stream);

		if (error)
			return error;
	}
	if (input->start < 0) {
		input->fd = input->copy_fd;
		input->start = 0;
	}
	if (lseek(input->fd, input->start, SEEK_SET) < 0)
		return log__errno("cannot read %s", stream->name);
	if (input->zstd)
		ZSTD_DCtx_reset(input->zstd, ZSTD_reset_session_only);
	if (input->gzip)
		inflateReset(input->gzip);
	input->file_ended = input->is_in_frame = false;
	input->block_offset = input->used = input->size = 0;
	stream->offset = stream->window.size = 0;
	stream->has_ended = stream->is_torn = false;
	return 0;
}

int stream__check_expansion(const struct stream *stream, uint64_t expanded)
{
	uint64_t position = stream->input->block_offset + stream->input->used;

	if (expanded <= (position + BLOCK_BYTES) * MAX_EXPANSION)
		return 0;
	return log__fail(E2BIG,
			 "%s expands more than %d times by byte %" PRIu64 ", which is the limit",
			 stream->name, MAX_EXPANSION, position);
}

void stream__close(struct stream *stream)
{
	if (stream->input) {
		if (stream->input->gzip)
			inflateEnd(stream->input->gzip);
		free(stream->input->gzip);
		ZSTD_freeDCtx(stream->input->zstd);
		close_fd(&stream->input->copy_fd);
	}
	free(stream->input);
	stream->input = NULL;
	buffer__free(&stream->window);
}

/* Each of these returns what is wrong with the data, or NULL. */
static const char *expand_zstd(struct stream_input *input, struct buffer *window)
{
	ZSTD_inBuffer in = { input->block, input->size, input->used };
	ZSTD_outBuffer out = { window->data + window->size, BLOCK_BYTES, 0 };
	size_t result = ZSTD_decompressStream(input->zstd, &out, &in);

	if (in.pos > input->used || out.pos)
		input->is_in_frame = result != 0;
	input->used = in.pos;
	window->size += out.pos;
	return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *expand_gzip(struct stream_input *input, struct buffer *window)
{
	z_stream *gzip = input->gzip;
	int result;

	gzip->next_in = input->block + input->used;
	gzip->avail_in = (uInt)(input->size - input->used);
	gzip->next_out = window->data + window->size;
	gzip->avail_out = BLOCK_BYTES;
	result = inflate(gzip, Z_NO_FLUSH);
	input->used = input->size - gzip->avail_in;
	window->size += BLOCK_BYTES - gzip->avail_out;
	if (result != Z_BUF_ERROR)
		input->is_in_frame = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		result = inflateReset(gzip);
	if (result == Z_OK || result == Z_BUF_ERROR)
		return NULL;
	return gzip->msg ? gzip->msg : "bad data";
}

static int take_block(struct stream *stream)
{
	struct stream_input *input = stream->input;
	struct buffer *window = &stream->window;
	size_t before = window->size;
	const char *fault = NULL;
	uint64_t position;

	if (!buffer__reserve(window, BLOCK_BYTES))
		return log__out_of_memory();
	if (stream->is_compressed) {
		fault = input->zstd ? expand_zstd(input, window) : expand_gzip(input, window);
	} else {
		buffer__append(window, input->block + input->used, input->size - input->used);
		input->used = input->size;
	}
	position = input->block_offset + input->used;
	if (fault)
		return log__fail(EBADMSG, "%s: cannot decompress at byte %" PRIu64 ": %s",
				 stream->name, position, fault);
	stream->has_ended =
		input->file_ended && input->used == input->size && window->size == before;
	stream->is_torn = stream->has_ended && input->is_in_frame;
	return stream__check_expansion(stream, stream->offset + window->size);
}

int stream__fill(struct stream *stream, size_t size)
{
	struct stream_input *input = stream->input;
	int error = 0;

	while (!error && stream->window.size < size && !stream->has_ended)
		error = input->used == input->size && !input->file_ended ? read_block(stream)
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
