#include "formats/perfetto/codec.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "base/util.h"

#define DEFLATE_LEVEL 1
#define MAX_ZSTD_LEVEL 19
#define FAST_LEVEL 1
/* A column of times repeats in matches too short for the fastest level. */
#define DENSE_LEVEL 3
/* Each block has its own entropy tables, so small ones keep unlike columns apart. */
#define DENSE_BLOCK_BYTES (32 * KIB)

int compression__parse(const char *text, struct compression *compression)
{
	uint64_t level;

	if (strcmp(text, "none") == 0)
		*compression = (struct compression){ .kind = CODEC_NONE, .level = 0 };
	else if (strcmp(text, "deflate") == 0)
		*compression =
			(struct compression){ .kind = CODEC_DEFLATE, .level = DEFLATE_LEVEL };
	else if (strcmp(text, "zstd") == 0)
		*compression = DEFAULT_COMPRESSION;
	else if (text__starts_with(text, "zstd:") && units__parse_count(text + 5, &level) == 0 &&
		 level >= 1 && level <= MAX_ZSTD_LEVEL)
		*compression = (struct compression){ .kind = CODEC_ZSTD, .level = (int)level };
	else
		return log__fail(
			EINVAL,
			"--compress: '%s' is not zstd, zstd:LEVEL (1 to %d), deflate or none", text,
			MAX_ZSTD_LEVEL);
	return 0;
}

bool compression__is_slow(struct compression compression)
{
	return compression.kind == CODEC_ZSTD && compression.level > DENSE_LEVEL;
}

static bool must_hurry(const struct codec *codec, int level)
{
	static atomic_flag has_warned = ATOMIC_FLAG_INIT;

	if (level <= DENSE_LEVEL || !codec->must_hurry || !codec->must_hurry(codec->context))
		return false;
	if (!atomic_flag_test_and_set(&has_warned))
		log__warn(
			"zstd:%d cannot keep up, so some chunks get a faster level; `weft convert "
			"--compress zstd:%d` packs them again",
			level, level);
	return true;
}

/* Returns the frame's size, zstd's error code, or 0 if it had to give up. */
static size_t compress_in_small_blocks(struct codec *codec, int level, const struct buffer *in,
				       ZSTD_outBuffer out)
{
	ZSTD_CCtx *context = codec->zstd_compressor;
	ZSTD_inBuffer taken = { in->data, 0, 0 };
	size_t result;

	ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setPledgedSrcSize(context, in->size);
	do {
		if (must_hurry(codec, level))
			return 0;
		taken.size = MIN(taken.pos + DENSE_BLOCK_BYTES, in->size);
		result = ZSTD_compressStream2(context, &out, &taken,
					      taken.size < in->size ? ZSTD_e_flush : ZSTD_e_end);
	} while (!result && taken.pos < in->size);
	return ZSTD_isError(result) ? result : out.pos;
}

static int compress_zstd(struct codec *codec, int level, const struct buffer *in,
			 struct buffer *out)
{
	/* The bound allows a header for every 256 bytes, so it holds for small blocks too. */
	ZSTD_outBuffer room = { .size = ZSTD_compressBound(in->size) };
	size_t size = 0;

	if (!codec->zstd_compressor)
		codec->zstd_compressor = ZSTD_createCCtx();
	room.dst = buffer__reserve(out, room.size);
	if (!codec->zstd_compressor || !room.dst)
		return log__out_of_memory();
	if (level > DENSE_LEVEL && codec->must_hurry) {
		size = compress_in_small_blocks(codec, level, in, room);
		level = AUTOMATIC_LEVEL;
	}
	if (!size && level == AUTOMATIC_LEVEL && codec->takes_columns)
		size = compress_in_small_blocks(codec, DENSE_LEVEL, in, room);
	else if (!size)
		size = ZSTD_compressCCtx(codec->zstd_compressor, room.dst, room.size, in->data,
					 in->size, level == AUTOMATIC_LEVEL ? FAST_LEVEL : level);
	if (ZSTD_isError(size))
		return log__fail(EIO, "cannot compress: %s", ZSTD_getErrorName(size));
	out->size = size;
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
