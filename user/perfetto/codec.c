#include "perfetto/codec.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/log.h"
#include "base/units.h"

#define DEFLATE_LEVEL 1
#define MAX_ZSTD_LEVEL 19
/* Timestamps repeat in matches too short for the fastest level, and then fill most of a chunk. */
#define FAST_LEVEL 1
#define DENSE_LEVEL 3
#define DENSE_BELOW_RATIO 8

int compression__parse(const char *text, struct compression *compression)
{
	uint64_t level;

	if (strcmp(text, "none") == 0)
		*compression = (struct compression){ CODEC_NONE, 0 };
	else if (strcmp(text, "deflate") == 0)
		*compression = (struct compression){ CODEC_DEFLATE, DEFLATE_LEVEL };
	else if (strcmp(text, "zstd") == 0)
		*compression = DEFAULT_COMPRESSION;
	else if (strncmp(text, "zstd:", 5) == 0 && units__parse_count(text + 5, &level) == 0 &&
		 level >= 1 && level <= MAX_ZSTD_LEVEL)
		*compression = (struct compression){ CODEC_ZSTD, (int)level };
	else
		return log__fail(
			EINVAL,
			"--compress: '%s' is not zstd, zstd:LEVEL (1 to %d), deflate or none", text,
			MAX_ZSTD_LEVEL);
	return 0;
}

static int compress_zstd(struct codec *codec, int level, const struct buffer *in,
			 struct buffer *out)
{
	size_t size = ZSTD_compressBound(in->size);

	if (level == AUTOMATIC_LEVEL)
		level = codec->last_was_dense ? DENSE_LEVEL : FAST_LEVEL;
	if (!codec->zstd_compressor)
		codec->zstd_compressor = ZSTD_createCCtx();
	if (!codec->zstd_compressor || !buffer__reserve(out, size))
		return log__out_of_memory();
	size = ZSTD_compressCCtx(codec->zstd_compressor, out->data, size, in->data, in->size,
				 level);
	if (ZSTD_isError(size))
		return log__fail(EIO, "cannot compress: %s", ZSTD_getErrorName(size));
	out->size = size;
	codec->last_was_dense = size * DENSE_BELOW_RATIO > in->size;
	return 0;
}

int codec__compress(struct codec *codec, struct compression compression, const struct buffer *in,
		    struct buffer *out)
{
	uLongf size = compressBound(in->size);

	out->size = 0;
	if (compression.kind == CODEC_ZSTD)
		return compress_zstd(codec, compression.level, in, out);
	if (!buffer__reserve(out, size) ||
	    compress2(out->data, &size, in->data, in->size, compression.level) != Z_OK)
		return log__out_of_memory();
	out->size = size;
	return 0;
}

int codec__expand(struct codec *codec, enum codec_kind kind, struct bytes data, size_t limit,
		  struct buffer *out)
{
	uLongf expanded = limit;

	out->size = 0;
	if (!buffer__reserve(out, limit))
		return log__out_of_memory();
	if (kind == CODEC_ZSTD) {
		if (!codec->zstd_expander)
			codec->zstd_expander = ZSTD_createDCtx();
		if (!codec->zstd_expander)
			return log__out_of_memory();
		expanded = ZSTD_decompressDCtx(codec->zstd_expander, out->data, expanded, data.data,
					       data.size);
		if (ZSTD_isError(expanded))
			return -EBADMSG;
	} else if (uncompress(out->data, &expanded, data.data, data.size) != Z_OK) {
		return -EBADMSG;
	}
	out->size = expanded;
	return 0;
}

void codec__free(struct codec *codec)
{
	ZSTD_freeCCtx(codec->zstd_compressor);
	ZSTD_freeDCtx(codec->zstd_expander);
	*codec = (struct codec){ 0 };
}
