#include "perfetto/unpack.h"

#include "perfetto/varint.h"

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

Pf__Packet *unpack__packet(struct arena *arena, const uint8_t *body, size_t size)
{
	ProtobufCAllocator allocator = { allocate, keep, arena };

	arena__reset(arena);
	return pf__packet__unpack(&allocator, size, body);
}
