/* Decodes packets with protobuf-c into an arena, so that nothing is freed one by one. */
#pragma once

#include "base/arena.h"
#include "formats/perfetto/schema.h"

/* Reads a packet's tag and length. Returns its body, or NULL if no packet starts at `at`. */
const uint8_t *unpack__body(const uint8_t *at, const uint8_t *end, uint64_t *size);

/* Resets the arena first. Returns NULL for a malformed packet. */
Pf__Packet *unpack__packet(struct arena *arena, const uint8_t *body, size_t size);

/* The same for any type, beside what the arena holds. No type in the schema contains itself. */
void *unpack__message(struct arena *arena, const ProtobufCMessageDescriptor *type,
		      const uint8_t *body, size_t size);

struct wire_field {
	uint32_t id;
	uint64_t number;
	struct bytes content, whole;
};

/* Takes a message's first field off it, to pass on unread. Returns false if there is none. */
bool unpack__field(struct bytes *message, struct wire_field *field);
