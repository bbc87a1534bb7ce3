/* All the work that a chunk allows on its own: from its stored body to events. Any thread will do.
 */
#pragma once

#include "formats/perfetto/read/decoder.h"
#include "formats/perfetto/read/file_reader.h"

struct decoded_chunk {
	struct event_batch batch;
	struct callstack_vector callstacks; /* which its samples share */
	uint64_t newest_ts, watermark;
};

/* Working memory that is kept between chunks. A zeroed struct is ready. */
struct chunk_decoder {
	struct codec codec;
	struct buffer expanded;
	struct decoder decoder;
};

/* `out` must be empty. Gives -EBADMSG, unprinted, for a body that weft would not have written. */
int chunk_decoder__run(struct chunk_decoder *worker, const struct chunk *chunk, struct names *names,
		       struct decoded_chunk *out);

/* It can still be used. */
void chunk_decoder__free(struct chunk_decoder *worker);

/* For a chunk that was decoded with `draft`: gives its events the names of the draft's table. */
void decoded_chunk__adopt_names(struct decoded_chunk *chunk, struct names *draft);

size_t decoded_chunk__size(const struct decoded_chunk *chunk);
void decoded_chunk__free(struct decoded_chunk *chunk);
