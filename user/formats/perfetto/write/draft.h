/*
 * A chunk before it is encoded. Whatever depends on earlier events is settled in it, and it points
 * to nothing outside itself, so any thread can finish it.
 */
#pragma once

#include <stdalign.h>

#include "base/arena.h"
#include "base/vector.h"
#include "formats/perfetto/schema.h"
#include "model/wait_slice.h"

enum compact_kind {
	COMPACT_SWITCH,
	COMPACT_WAKING,
	COMPACT_KINDS,
};

/* A bundle has a list for each kind of row, and one of full events. */
#define FULL_LIST COMPACT_KINDS
#define BUNDLE_LISTS (FULL_LIST + 1)

/* A switch or a waking. */
struct compact_row {
	uint64_t delta_ns; /* since the last of its kind in its bundle */
	uint32_t tid;
	uint32_t name;	   /* its offset among the draft's names */
	uint32_t culprit;  /* a switch's holder, or a waking's cause */
	uint16_t resource; /* its place in the chunk's table, or 0 */
	uint16_t index;	   /* among those of its kind in its bundle */
	int16_t prio;
	uint16_t place; /* a switch's previous state, or a waking's target CPU */
	uint16_t bundle;
	uint8_t kind;  /* enum compact_kind */
	uint8_t extra; /* a switch's detail, or a waking's flags */
};

_Static_assert(MAX_CHUNK_BYTES / 8 <= UINT16_MAX + 1,
	       "a row or a resource counts for 8 bytes or more");

struct full_event {
	const Pf__KernelEvent *message;
	uint16_t bundle, index;
};

/* One for each CPU that has events. */
struct drafted_bundle {
	uint32_t running_tid; /* at its start */
	uint16_t cpu;
	uint16_t counts[BUNDLE_LISTS];
	bool has_lost_events;
};

/* A thread's name. The first two fields are for the encoder, and start as zeroes. */
struct drafted_name {
	uint32_t index;	      /* among the names of */
	uint16_t last_bundle; /* this bundle, counted from 1 */
	uint8_t size;
	alignas(8) char text[];
};

#define NO_DRAFTED_NAME UINT32_MAX

struct drafted_wait {
	uint64_t begin_ns, end_ns, track;
	struct wait_facts facts;
	uint32_t holder_name, waker_name; /* offsets among the draft's names */
	uint32_t name_size;
};

struct draft {
	uint32_t number;       /* among its host's, from 1 */
	struct buffer packets; /* those that are encoded already */
	size_t promised;       /* no less than the bytes that the rest will take */
	struct buffer names;
	VECTOR(struct compact_row) rows;
	VECTOR(struct drafted_bundle) bundles;
	VECTOR(struct full_event) full_events;
	struct arena messages;
	VECTOR(struct drafted_wait) waits;
	struct buffer wait_names; /* one after another */
};

/* Finds a thread's name in a draft again. Zero it when the name changes. */
struct name_memo {
	uint32_t draft; /* its number, or 0 */
	uint32_t offset;
	/* The last CPU of each kind of row, plus one. A thread is often woken from another. */
	uint16_t cpus[COMPACT_KINDS];
	uint8_t size;
};

/* No less than the chunk will take. */
static inline size_t draft__size(const struct draft *draft)
{
	return draft->packets.size + draft->promised;
}

static inline struct drafted_name *draft__name(const struct draft *draft, uint32_t offset)
{
	return (struct drafted_name *)(draft->names.data + offset);
}

/* For draft__keep_name. */
int draft__add_name(struct draft *draft, const char name[THREAD_NAME_SIZE], struct name_memo *memo);

/* Makes `memo` tell where the name is. Gives 0 or -ENOMEM. */
static inline int draft__keep_name(struct draft *draft, const char name[THREAD_NAME_SIZE],
				   struct name_memo *memo)
{
	return memo->draft == draft->number ? 0 : draft__add_name(draft, name, memo);
}

/* Empties it, and keeps its memory. */
void draft__clear(struct draft *draft);
void draft__free(struct draft *draft);
