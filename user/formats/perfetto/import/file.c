#include "formats/perfetto/import/file.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "formats/perfetto/codec.h"
#include "formats/perfetto/import/fields.h"
#include "formats/perfetto/varint.h"

#define MAX_PACKET_BYTES (16 * MIB)
#define READ_AHEAD (256 * KIB)

struct walk {
	struct foreign *foreign;
	struct stream *stream;
	foreign_packet_taker *take; /* NULL to only measure the chunks */
	struct codec codec;
	struct buffer chunk;
	uint64_t expanded_bytes;
};

bool foreign_file__recognises(struct bytes start)
{
	const uint8_t *end = start.data + start.size;
	uint64_t size;
	const uint8_t *body = unpack__body(start.data, end, &size);
	struct wire_field field;
	struct bytes fields;

	if (!body || size > MAX_PACKET_BYTES)
		return false;
	/* A first packet can be longer than `start`. No text begins with a length that large. */
	if (size > (size_t)(end - body))
		return size >= STREAM_BLOCK_BYTES / 2 && start.size >= STREAM_BLOCK_BYTES / 2;
	for (fields = (struct bytes){ body, size }; unpack__field(&fields, &field);)
		continue;
	return !fields.size && (body + size == end || body[size] == PACKET_TAG);
}

/* Each of these returns what is wrong, or NULL. */
static const char *take_packet(struct walk *walk, struct bytes body)
{
	const Pf__Packet *packet = unpack__packet(&walk->foreign->arena, body.data, body.size);

	if (!packet || packet->has_zstd_packets || packet->has_deflate_packets)
		return "the packet is malformed";
	walk->take(walk->foreign, packet, body);
	return NULL;
}

static const char *take_chunk(struct walk *walk, enum codec_kind kind, struct bytes data)
{
	struct app_trace *trace = walk->foreign->trace;
	struct wire_field field;
	struct bytes packets;

	if (codec__expand(&walk->codec, kind, data, MAX_PACKET_BYTES, &walk->chunk))
		return "its compressed packets are damaged, or expand past the limit of 16 MiB";
	if (!walk->take) {
		walk->expanded_bytes += walk->chunk.size;
		trace->error = stream__check_expansion(walk->stream, walk->expanded_bytes);
		return NULL;
	}
	for (packets = bytes__of(&walk->chunk); packets.size && !trace->error;)
		if (!unpack__field(&packets, &field) || take_packet(walk, field.content))
			return "a compressed packet is malformed";
	return NULL;
}

static const char *take_outer_packet(struct walk *walk, struct bytes body)
{
	struct bytes fields = body;
	struct wire_field field;

	while (unpack__field(&fields, &field)) {
		if (field.id == FIELD_ZSTD_PACKETS)
			return take_chunk(walk, CODEC_ZSTD, field.content);
		if (field.id == FIELD_DEFLATE_PACKETS)
			return take_chunk(walk, CODEC_DEFLATE, field.content);
	}
	return walk->take ? take_packet(walk, body) : NULL;
}

/* Takes the window's whole packets, and says how big the window must be for the next. */
static int take_window(struct walk *walk, size_t *needed)
{
	struct stream *stream = walk->stream;
	const uint8_t *at = stream->window.data, *end = at + stream->window.size;
	const char *fault = NULL;

	while (at < end && !fault && !walk->foreign->trace->error) {
		uint64_t size = 0;
		const uint8_t *body = unpack__body(at, end, &size);

		if (!body && (*at != PACKET_TAG || end - at > MAX_VARINT_SIZE))
			fault = "no packet starts here";
		else if (body && size > MAX_PACKET_BYTES)
			fault = "the packet is over the limit of 16 MiB";
		*needed = size + READ_AHEAD;
		if (fault || !body || size > (size_t)(end - body))
			break;
		fault = take_outer_packet(walk, (struct bytes){ body, size });
		at = fault ? at : body + size;
	}
	stream__skip(stream, (size_t)(at - stream->window.data));
	return fault ? log__fail(EBADMSG, "%s: byte %" PRIu64 ": %s", stream->name, stream->offset,
				 fault)
		     : walk->foreign->trace->error;
}

static int walk_file(struct foreign *foreign, struct stream *stream, foreign_packet_taker *take)
{
	struct walk walk = { .foreign = foreign, .stream = stream, .take = take };
	size_t needed = READ_AHEAD;
	int error;

	do {
		error = stream__fill(stream, needed);
		if (!error)
			error = take_window(&walk, &needed);
	} while (!error && !stream->has_ended);
	codec__free(&walk.codec);
	buffer__free(&walk.chunk);
	return error;
}

int foreign_file__read(struct foreign *foreign, struct stream *stream, foreign_packet_taker *take)
{
	int error = stream__allow_rewind(stream);

	/* The first walk only measures, to refuse a decompression bomb before parsing any of it. */
	if (!error)
		error = walk_file(foreign, stream, NULL);
	if (!error)
		error = stream__rewind(stream);
	if (!error)
		error = walk_file(foreign, stream, take);
	foreign->trace->is_torn = stream->is_torn || stream->window.size;
	return error;
}
