/* Compression of one chunk at a time. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Stored in traces. */
enum codec_kind {
	CODEC_NONE,
	CODEC_DEFLATE,
	CODEC_ZSTD,
};

struct compression {
	enum codec_kind kind;
	int level;
	bool must_keep_up; /* with a recording: a level that falls behind yields to the default */
};

#define AUTOMATIC_LEVEL 0
#define DEFAULT_COMPRESSION ((struct compression){ .kind = CODEC_ZSTD, .level = AUTOMATIC_LEVEL })

/* Holds the libraries' working memory between chunks. A zeroed struct is ready. */
struct codec {
	struct ZSTD_CCtx_s *zstd_compressor;
	struct ZSTD_DCtx_s *zstd_expander;
	bool takes_columns; /* the next chunk is mostly switches and wakings */
	/* If not NULL, it is asked again and again while a chosen level of zstd is at work. */
	bool (*must_hurry)(void *context);
	void *context;
};

/* The value of --compress. Prints what is wrong with it. */
int compression__parse(const char *text, struct compression *compression);

/* Whether it is a level of zstd that may not keep up with a recording. */
bool compression__is_slow(struct compression compression);

/* Both replace the content of `out`. Expanding gives -EBADMSG for bad or oversized data. */
int codec__compress(struct codec *codec, struct compression compression, const struct buffer *in,
		    struct buffer *out);
int codec__expand(struct codec *codec, enum codec_kind kind, struct bytes data, size_t limit,
		  struct buffer *out);

void codec__free(struct codec *codec);
