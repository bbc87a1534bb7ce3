#include "formats/perfetto/unpack.h"

#include "formats/perfetto/varint.h"

enum wire_type {
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_BYTES,
	WIRE_FIXED32 = 5,
};

static void *allocate(void *arena, size_t size)
{
	return arena__alloc(arena, size);
}

static void keep(void *arena, void *pointer)
{
	(void)arena;
	(void)pointer;
}

const uint8_t *unpack__body(const uint8_t *at, const uint8_t *end, uint64_t *size)
{
	return at < end && *at == PACKET_TAG ? varint__get(at + 1, end, size) : NULL;
}

void *unpack__message(struct arena *arena, const ProtobufCMessageDescriptor *type,
		      const uint8_t *body, size_t size)
{
	ProtobufCAllocator allocator = { allocate, keep, arena };

	return protobuf_c_message_unpack(type, &allocator, size, body);
}

Pf__Packet *unpack__packet(struct arena *arena, const uint8_t *body, size_t size)
{
	arena__reset(arena);
	return unpack__message(arena, &pf__packet__descriptor, body, size);
}

bool unpack__field(struct bytes *message, struct wire_field *field)
{
	static const uint8_t fixed_sizes[8] = { [WIRE_FIXED64] = 8, [WIRE_FIXED32] = 4 };
	const uint8_t *end = message->data + message->size;
	uint64_t tag, size;
	const uint8_t *at = varint__get(message->data, end, &tag);

	size = fixed_sizes[tag % 8];
	if (at && (tag % 8 == WIRE_VARINT || tag % 8 == WIRE_BYTES))
		at = varint__get(at, end, &field->number);
	else if (!size)
		return false;
	if (tag % 8 == WIRE_BYTES)
		size = field->number;
	if (!at || size > (size_t)(end - at))
		return false;
	field->id = (uint32_t)(tag / 8);
	field->content = (struct bytes){ at, size };
	field->whole = (struct bytes){ message->data, (size_t)(at + size - message->data) };
	*message = (struct bytes){ at + size, message->size - field->whole.size };
	return true;
}
