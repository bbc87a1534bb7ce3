/* A record in its place in time order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "records.h"

/* In a BPF ring, 8 bytes that start with its size precede each record. */
#define FRAME_HEADER_SIZE 8
#define FRAME_SIZE(record_size) (FRAME_HEADER_SIZE + (((size_t)(record_size) + 7) & ~(size_t)7))

struct placed_record {
	const struct record *record;
	uint32_t coming_tid; /* the thread that it switches to or wakes, or 0 */
	int16_t cpu;	     /* or -1 */
	uint8_t type;	     /* the record's */
	bool is_slot;	     /* or else it is in a frame */
};

/* It has no branch, since the types of a large host's records come in no pattern. */
static inline struct placed_record placed_record__of(const struct record *record, int16_t cpu,
						     bool is_slot)
{
	static const struct record_switch none;
	const struct record_switch *const choices[] = { &none, (const void *)record };
	bool is_sched = record->type == RECORD_SWITCH || record->type == RECORD_WAKING;

	_Static_assert(offsetof(struct record_switch, next_tid) ==
			       offsetof(struct record_waking, woken_tid),
		       "one load serves both");
	return (struct placed_record){ record, choices[is_sched]->next_tid, cpu, record->type,
				       is_slot };
}

/* A slot stores no size. It matters only for an entry or a return, whose path is then empty. */
static inline size_t placed_record__size(const struct placed_record *placed)
{
	if (!placed->is_slot)
		return *(const uint32_t *)((const uint8_t *)placed->record - FRAME_HEADER_SIZE);
	return placed->type == RECORD_ENTER ? sizeof(struct record_enter)
					    : sizeof(struct record_return);
}
