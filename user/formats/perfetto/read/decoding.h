/*
 * A chunk's events and interned data, while it is being decoded. The decode_* files fill these in.
 * Their functions give -EBADMSG or -ENOMEM, and print nothing.
 */
#pragma once

#include <string.h>

#include "base/idmap.h"
#include "formats/perfetto/schema.h"
#include "model/backlog.h"

struct callstack {
	uint32_t depth;
	struct stack_frame frames[];
};

DEFINE_VECTOR(callstack_vector, struct callstack *);

/* A zeroed struct is ready once it has the first three, which the caller keeps. */
struct decoder {
	struct names *names;
	struct event_batch *out;
	struct callstack_vector *callstacks; /* gets each that it puts in the batch's storage */
	struct arena packet_arena;
	struct idmap interned;
	VECTOR(const struct resource *) resources; /* the chunk's table */
	uint64_t delta_clock;
};

/* A zeroed event at the end of the chunk's list, or NULL. */
static inline struct event *decoder__add(struct decoder *decoder, enum event_kind kind, uint64_t ts)
{
	struct event *event = vector__add(&decoder->out->events);

	if (event) {
		memset(event, 0, sizeof(*event));
		event->kind = kind;
		event->ts = ts;
	}
	return event;
}

/* NULL for place 0, and for one that the table lacks. */
static inline const struct resource *decoder__resource(const struct decoder *decoder,
						       uint32_t place)
{
	return place && place <= decoder->resources.count ? decoder->resources.items[place - 1]
							  : NULL;
}

/* A copy that is valid UTF-8 and lasts as long as the chunk, or NULL. */
const char *decoder__keep_text(struct decoder *decoder, const char *text);

/* Each sequence of samples has its own set of the tables from FUNCTION_NAMES on. */
enum intern_table {
	EVENT_NAMES,
	ANNOTATION_NAMES,
	ANNOTATION_TEXTS,
	FUNCTION_NAMES,
	MAPPING_PATHS,
	BUILD_IDS,
	SOURCE_PATHS,
	MAPPINGS,
	FRAMES,
	CALLSTACKS,
	SAMPLE_TABLES = CALLSTACKS + 1 - FUNCTION_NAMES,
	PASSING_TEXTS = FUNCTION_NAMES + SAMPLE_KINDS * SAMPLE_TABLES,
	INTERN_TABLES = 32,
};

static inline void *decoder__look_up(struct decoder *decoder, enum intern_table table, uint64_t iid)
{
	return idmap__get(&decoder->interned, iid * INTERN_TABLES + table);
}

/* A NULL value is taken for a failed allocation. */
int decoder__remember(struct decoder *decoder, enum intern_table table, uint64_t iid,
		      const void *value);
int decoder__learn_names(struct decoder *decoder, enum intern_table table,
			 Pf__InternedString **entries, size_t count);
