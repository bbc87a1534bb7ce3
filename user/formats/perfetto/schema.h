/* The numbers of the file format, and the mappings that the writer and the reader share. */
#pragma once

#include "base/buffer.h"
#include "base/util.h"
#include "model/event.h"
#include "perfetto.pb-c.h"

/* Sets an optional scalar field of a protobuf-c message. */
#define PB_SET(message, field, value) ((message).has_##field = 1, (message).field = (value))

#define PACKET_TAG 0x0a

/* Perfetto asks for chunks under 512 KiB. This leaves room for the largest event, a new stack. */
#define CHUNK_TARGET_BYTES (360 * KIB)
#define MAX_CHUNK_BYTES (512 * KIB)

enum sequence {
	SEQUENCE_SLICES = 1, /* has interning and delta times, restarted in each chunk */
	SEQUENCE_PLAIN = 2,
	SEQUENCE_BANNER = 3,
	SEQUENCE_BUNDLES = 4,
	SEQUENCE_FIRST_STACKS = 5, /* and one more for each further kind of sample */
	SEQUENCE_FIRST_APP = 16,   /* and one more for each sequence that passes through */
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
	TRACK_INSTANT = 3,
	TRACK_COUNTER_VALUE = 4,
};

_Static_assert(TRACK_SLICE_BEGIN + SOURCE_COUNTER == TRACK_COUNTER_VALUE,
	       "a source's types are in Perfetto's order");

/* A thread's track is its tid, under a count that rises whenever a tid is used again. */
#define TRACK_TID_BITS 22
#define TRACK_WAITS(thread_track) (1ULL << 59 | (thread_track))
#define TRACK_FIXED (1ULL << 62)
#define TRACK_RECORDING (TRACK_FIXED + 1)
#define TRACK_OLD_VIEWER (TRACK_FIXED + 2)
#define TRACK_METRICS (TRACK_FIXED + 3) /* and the next */
#define TRACK_OMISSIONS (TRACK_FIXED + 5)
#define TRACK_OVERVIEW (TRACK_FIXED + 6)
#define TRACK_GAUGES(hash) (1ULL << 60 | ((hash) & ((1ULL << 56) - 1)) << 4)
#define TRACK_LOSS(cpu) (TRACK_FIXED + MAX_CPUS + (cpu))
#define TRACK_COUNTER(name_id) (TRACK_FIXED + (1ULL << 32) + (name_id))
#define TRACK_PROCESS(serial) (TRACK_FIXED + (2ULL << 32) + (serial))
#define TRACK_APP(id) (TRACK_FIXED + (3ULL << 32) + (id))
#define TRACK_SOURCE(serial) (TRACK_FIXED + (4ULL << 32) + (serial))
#define TRACK_LIFETIME(process_track) (TRACK_FIXED + (5ULL << 32) + (uint32_t)(process_track))
#define TRACK_OVERVIEW_LANE(number) (TRACK_FIXED + (6ULL << 32) + (number))

/* What ends the names of a host's own tracks, in a merged trace. */
#define TRACK_SUFFIX_SIZE 272

/* A lane's track holds its kind, its process's serial number if it has one, and the lane. */
#define TRACK_IS_LANE (1ULL << 61)
#define TRACK_LANE(kind, serial, lane) \
	(TRACK_IS_LANE | (uint64_t)(kind) << 48 | (uint64_t)(serial) << 16 | (lane))
#define TRACK_LANE_KIND(track) ((uint8_t)((track) >> 48))

#define PERFETTO_CLONE_THREAD 0x10000
#define PERFETTO_HARDIRQ_FLAG 0x08
#define PERFETTO_SOFTIRQ_FLAG 0x10

extern const uint8_t sync_marker[16];

/* Appends a tag and a length, and returns the room for the body, or NULL. */
uint8_t *schema__start_packet(struct buffer *out, size_t size);

/* Appends the packets, each marked as that host's. Prints any failure. */
int schema__append_for_host(struct buffer *out, const struct buffer *packets, uint16_t host);

/* Appends a packet with its tag and length. Prints any failure. */
int schema__append_packet(struct buffer *out, const Pf__Packet *packet);

/* A packet on the sequence that keeps no state. */
Pf__Packet schema__plain_packet(uint64_t ts);

/* A detail holds what Perfetto has no field for about a thread that leaves a CPU. */
#define DETAIL_WAIT_MASK 0x07
#define DETAIL_IO_WAIT 0x08
#define DETAIL_VACANCY_SHIFT 4
#define DETAIL_VACANCY_MASK 0x03
#define DETAIL_UNKNOWN_STATE 0x40

extern const int64_t kernel_states[STATE_UNKNOWN + 1];

static inline int64_t schema__kernel_state(enum thread_state state)
{
	return kernel_states[state];
}

static inline uint32_t schema__detail(const struct blocking *blocking, enum vacancy vacancy)
{
	return blocking->wait | (blocking->io_wait ? DETAIL_IO_WAIT : 0) |
	       (uint32_t)vacancy << DETAIL_VACANCY_SHIFT |
	       (blocking->state == STATE_UNKNOWN ? DETAIL_UNKNOWN_STATE : 0);
}

struct blocking schema__blocking(int64_t kernel_state, uint32_t detail);
enum vacancy schema__vacancy(uint32_t detail);

static inline uint8_t schema__cause(uint32_t stored)
{
	return stored < WAKE_CAUSES ? (uint8_t)stored : CAUSE_UNTOLD;
}
