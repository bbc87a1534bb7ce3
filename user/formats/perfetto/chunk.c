#include "formats/perfetto/chunk.h"

#include <endian.h>
#include <errno.h>
#include <zlib.h>

#include "base/log.h"
#include "formats/perfetto/schema.h"

uint32_t chunk__checksum(const uint8_t *body, size_t size, struct chunk_place place)
{
	uint64_t stored = htole64(place.watermark);

	return (uint32_t)crc32_z(crc32_z(place.host, body, size), (const uint8_t *)&stored,
				 sizeof(stored));
}

static int compress_body(struct chunk_framer *framer, const struct buffer *packets)
{
	Pf__Packet packet = PF__PACKET__INIT;
	int error =
		codec__compress(&framer->codec, framer->compression, packets, &framer->compressed);
	ProtobufCBinaryData bytes = { framer->compressed.size, framer->compressed.data };

	if (error)
		return error;
	if (framer->compression.kind == CODEC_ZSTD)
		PB_SET(packet, zstd_packets, bytes);
	else
		PB_SET(packet, deflate_packets, bytes);
	framer->body.size = 0;
	return schema__append_packet(&framer->body, &packet);
}

int chunk__frame(struct chunk_framer *framer, const struct buffer *packets,
		 struct chunk_place place, struct buffer *out)
{
	bool is_plain = framer->compression.kind == CODEC_NONE;
	const struct buffer *body = is_plain ? packets : &framer->body;
	ProtobufCBinaryData marker = { sizeof(sync_marker), (uint8_t *)sync_marker };
	Pf__ChunkHeader header = PF__CHUNK_HEADER__INIT;
	Pf__Packet packet = PF__PACKET__INIT;
	int error = is_plain ? 0 : compress_body(framer, packets);

	if (error)
		return error;
	PB_SET(header, size, (uint32_t)body->size);
	PB_SET(header, crc32, chunk__checksum(body->data, body->size, place));
	PB_SET(header, watermark_ns, place.watermark);
	header.has_host = place.host != 0;
	header.host = place.host;
	PB_SET(header, codec, framer->compression.kind);
	PB_SET(packet, synchronization_marker, marker);
	packet.chunk = &header;
	error = schema__append_packet(out, &packet);
	if (!error && buffer__append(out, body->data, body->size))
		return log__out_of_memory();
	return error;
}

void chunk__free_framer(struct chunk_framer *framer)
{
	codec__free(&framer->codec);
	buffer__free(&framer->compressed);
	buffer__free(&framer->body);
}
