/* Encodes stacks. Each kind of sample has a sequence of its own. A zeroed struct is ready. */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "model/event.h"

struct sample_encoder {
	struct idmap iids[SAMPLE_KINDS]; /* of what this chunk has interned */
};

int sample_encoder__add(struct sample_encoder *encoder, const struct event *event,
			struct buffer *out);

/* The next sample is the first of a chunk. This also frees what it holds. */
void sample_encoder__restart(struct sample_encoder *encoder);
