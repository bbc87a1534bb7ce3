#include "formats/perfetto/read/chunk_decoder.h"

#include "base/log.h"
#include "formats/perfetto/unpack.h"

#define USUAL_EVENT_BYTES 16

/* A compressed body is one packet, which holds the others. */
static int expand(struct chunk_decoder *worker, enum codec_kind codec, struct bytes *packets)
{
	const uint8_t *end = packets->data + packets->size;
	uint64_t size;
	const uint8_t *body = unpack__body(packets->data, end, &size);
	const ProtobufCBinaryData *bytes;
	const Pf__Packet *packet;
	int error;

	if (!body || size != (size_t)(end - body))
		return -EBADMSG;
	packet = unpack__packet(&worker->decoder.packet_arena, body, size);
	if (!packet)
		return -EBADMSG;
	bytes = codec == CODEC_ZSTD ? &packet->zstd_packets : &packet->deflate_packets;
	error = codec__expand(&worker->codec, codec, (struct bytes){ bytes->data, bytes->len },
			      MAX_CHUNK_BYTES, &worker->expanded);
	*packets = bytes__of(&worker->expanded);
	return error;
}

static int place_events(struct decoded_chunk *chunk, struct chunk_place place)
{
	uint64_t newest = 0;

	vector__for_each (&chunk->batch.events, event) {
		event->host = place.host;
		newest = MAX(newest, event->ts);
	}
	chunk->newest_ts = newest;
	chunk->watermark = place.watermark;
	return newest < MAX_TIME_NS ? 0 : -EBADMSG;
}

int chunk_decoder__run(struct chunk_decoder *worker, const struct chunk *chunk, struct names *names,
		       struct decoded_chunk *out)
{
	struct bytes packets = chunk->body;
	int error = chunk->codec == CODEC_NONE ? 0 : expand(worker, chunk->codec, &packets);

	if (error)
		return error;
	/* Growing the list step by step would leave holes in the heap. */
	if (vector__reserve(&out->batch.events, packets.size / USUAL_EVENT_BYTES))
		return log__out_of_memory();
	worker->decoder.names = names;
	worker->decoder.out = &out->batch;
	worker->decoder.callstacks = &out->callstacks;
	error = decoder__decode(&worker->decoder, packets);
	return error ? error : place_events(out, chunk->place);
}

void chunk_decoder__free(struct chunk_decoder *worker)
{
	codec__free(&worker->codec);
	buffer__free(&worker->expanded);
	decoder__free(&worker->decoder);
}

static void adopt(const struct names *draft, const struct name **name)
{
	if (*name)
		*name = names__adopted(draft, *name);
}

/* What an event points to lies in the chunk's storage, and so may be changed. */
static void adopt_args(const struct names *draft, const struct arg *args, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct arg *arg = (struct arg *)&args[i];

		adopt(draft, &arg->key);
		if (arg->type == ARG_NAME)
			adopt(draft, &arg->name);
	}
}

static void adopt_source(const struct names *draft, struct source_event *source)
{
	adopt(draft, &source->track);
	adopt(draft, &source->owner_name);
	adopt(draft, &source->name);
	adopt_args(draft, source->args, source->arg_count);
}

static void adopt_event(const struct names *draft, struct event *event)
{
	if (event->kind == EVENT_SLICE_BEGIN || event->kind == EVENT_INSTANT)
		adopt(draft, &event->slice.name);
	if (event__is_slice(event))
		adopt_args(draft, event->slice.args, event->slice.arg_count);
	else if (event->kind == EVENT_COUNTER)
		adopt(draft, &event->counter.name);
	else if (event->kind == EVENT_SOURCE)
		adopt_source(draft, (struct source_event *)event->source);
}

static void adopt_frames(const struct names *draft, struct callstack *stack)
{
	for (struct stack_frame *frame = stack->frames; frame < stack->frames + stack->depth;
	     frame++) {
		adopt(draft, &frame->function);
		adopt(draft, &frame->module);
		adopt(draft, &frame->build_id);
		adopt(draft, &frame->file);
		adopt(draft, &frame->qualified);
	}
}

void decoded_chunk__adopt_names(struct decoded_chunk *chunk, struct names *draft)
{
	if (!names__commit(draft))
		return;
	vector__for_each (&chunk->batch.events, event)
		adopt_event(draft, event);
	vector__for_each (&chunk->callstacks, stack)
		adopt_frames(draft, *stack);
}

size_t decoded_chunk__size(const struct decoded_chunk *chunk)
{
	return chunk->batch.events.capacity * sizeof(struct event) +
	       arena__size(&chunk->batch.storage);
}

void decoded_chunk__free(struct decoded_chunk *chunk)
{
	event_batch__free(&chunk->batch);
	vector__free(&chunk->callstacks);
}
