#include "analysis/path/sends.h"

#include "base/vector.h"

#define GENERATION_SENDS 32768

struct stream {
	VECTOR(struct send) sends;
	size_t first; /* those before it have been read */
};

static void free_stream(void *stream)
{
	vector__free(&((struct stream *)stream)->sends);
	free(stream);
}

int sends__add(struct sends *sends, uint64_t stream_id, struct send send)
{
	struct stream *stream;

	if (sends->young_count >= GENERATION_SENDS) {
		idmap__clear(&sends->old, free_stream);
		*sends = (struct sends){ .old = sends->young };
	}
	stream = idmap__get(&sends->young, stream_id);
	if (!stream)
		stream = idmap__put_new(&sends->young, stream_id, sizeof(*stream));
	sends->young_count++;
	return stream ? vector__append(&stream->sends, send) : -ENOMEM;
}

static const struct send *find_in(struct stream *stream, uint64_t offset)
{
	for (; stream && stream->first < stream->sends.count; stream->first++) {
		const struct send *send = &stream->sends.items[stream->first];

		if (offset < send->end_offset)
			return offset >= send->offset ? send : NULL;
	}
	return NULL;
}

const struct send *sends__find(struct sends *sends, uint64_t stream, uint64_t offset)
{
	const struct send *send = find_in(idmap__get(&sends->old, stream), offset);

	return send ? send : find_in(idmap__get(&sends->young, stream), offset);
}

void sends__free(struct sends *sends)
{
	idmap__clear(&sends->young, free_stream);
	idmap__clear(&sends->old, free_stream);
}
