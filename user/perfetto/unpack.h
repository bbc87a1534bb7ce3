/* Decodes packets with protobuf-c into an arena, so that nothing is freed one by one. */
#pragma once

#include "base/arena.h"
#include "perfetto/schema.h"

/* Reads a packet's tag and length. Returns its body, or NULL if no packet starts at `at`. */
const uint8_t *unpack__body(const uint8_t *at, const uint8_t *end, uint64_t *size);

/* Resets the arena first. Returns NULL for a malformed packet. */
Pf__Packet *unpack__packet(struct arena *arena, const uint8_t *body, size_t size);
