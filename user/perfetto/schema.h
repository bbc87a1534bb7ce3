/* The numbers of the file format, and the mappings that the writer and the reader share. */
#pragma once

#include "base/buffer.h"
#include "base/util.h"
#include "model/event.h"
#include "perfetto.pb-c.h"

/* Sets an optional scalar field of a protobuf-c message. */
#define PB_SET(message, field, value) ((message).has_##field = 1, (message).field = (value))

#define PACKET_TAG 0x0a

/* Perfetto asks for chunks under 512 KiB, which this leaves even if nothing compresses. */
#define CHUNK_TARGET_BYTES (440 * KIB)
#define MAX_CHUNK_BYTES (512 * KIB)

enum sequence {
	SEQUENCE_SLICES = 1, /* has interning and delta times, restarted in each chunk */
	SEQUENCE_PLAIN = 2,
	SEQUENCE_BANNER = 3,
	SEQUENCE_BUNDLES = 4,
};

#define SEQUENCE_STATE_CLEARED 1

enum perfetto_clock {
	PERFETTO_REALTIME = 1,
	PERFETTO_MONOTONIC = 3,
	PERFETTO_BOOTTIME = 6,
	PERFETTO_DELTA_CLOCK = 64,
};

enum track_event_type {
	TRACK_SLICE_BEGIN = 1,
	TRACK_SLICE_END = 2,
};

/* A thread's track is its tid, under a count that rises whenever a tid is used again. */
#define TRACK_TID_BITS 22
#define TRACK_FIXED (1ULL << 62)
#define TRACK_RECORDING (TRACK_FIXED + 1)
#define TRACK_OLD_VIEWER (TRACK_FIXED + 2)
#define TRACK_LOSS(cpu) (TRACK_FIXED + MAX_CPUS + (cpu))

#define PERFETTO_CLONE_THREAD 0x10000
#define PERFETTO_HARDIRQ_FLAG 0x08
#define PERFETTO_SOFTIRQ_FLAG 0x10

extern const uint8_t sync_marker[16];

/* Appends a packet with its tag and length. Prints any failure. */
int schema__append_packet(struct buffer *out, const Pf__Packet *packet);

/* A packet on the sequence that keeps no state. */
Pf__Packet schema__plain_packet(uint64_t ts);

int64_t schema__kernel_state(enum thread_state state);
uint32_t schema__detail(struct blocking blocking, enum vacancy vacancy);
struct blocking schema__blocking(int64_t kernel_state, uint32_t detail);
enum vacancy schema__vacancy(uint32_t detail);
