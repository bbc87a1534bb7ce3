/* The descriptor of an optional source: all that user space knows of it. */
#pragma once

#include "model/event.h"
#include "records.h"

#define MAX_SOURCES 32
#define MAX_SOURCE_PROGRAMS 8
#define MAX_SOURCE_KINDS 8
#define MAX_SOURCE_TABLES 2

/*
 * A value of the record, which becomes an argument. An end gives every field again, and Perfetto
 * shows that value; but the end of a slice that overlaps gives only its own.
 */
struct source_field {
	const char *key;
	bool only_at_end; /* as a result is; a slice that is unfinished lacks it */
	bool is_errno;	  /* shown by its name, and left out if 0 */
};

/*
 * A kind of slice, instant or counter. Slices nest on their track, which has at most one of each
 * kind open: a second begin ends the first as unfinished. Kinds that overlap share no track with
 * those that nest.
 */
struct source_kind {
	const char *track; /* which is also a counter's name */
	/* The record's tid is the thread or the CPU. Its text names a device or a cgroup. */
	enum track_owner owner;
	const char *name; /* of its slices or instants; NULL if the record's text names them */
	/* Its records have a key, and each slice that is open gets a lane of the track to itself.
	 */
	bool overlaps;
	struct source_field fields[SOURCE_VALUES];
	/* For a counter on CPUs whose programs tell only of changes: its value now, or 0. */
	int64_t (*read_value)(uint32_t cpu);
};

struct source_program {
	const char *name;
	bool skips_are_loss; /* each run that the kernel skips is a lost event */
	/* It alone is left out if the kernel lacks this tracepoint. NULL if it is never missing. */
	const char *optional_tracepoint;
	bool is_iterator; /* it runs once, as recording begins, to find what is there already */
};

/* A BPF map, which is declared with one entry so that it costs nothing while the source is off. */
struct source_table {
	const char *name;
	uint32_t entries;
};

/* Every list ends at its first empty item. */
struct source {
	const char *name;	   /* in the list of `weft record --events`; or NULL */
	const char *option, *help; /* a flag of its own as well; or NULL */
	bool comes_with_node;	   /* it is on under -a, unless scheduling is off */
	const char *tracepoint;	   /* a kernel that has this one has all but the optional ones */
	/* A test, if there is more to it than the tracepoint; and what `weft doctor` says. */
	bool (*is_present)(void);
	const char *feature, *advice;
	struct source_program programs[MAX_SOURCE_PROGRAMS];
	struct source_table tables[MAX_SOURCE_TABLES];
	enum loss_kind
		loss; /* what skipped runs count as, like the records that source_send loses */
	struct source_kind kinds[MAX_SOURCE_KINDS];
};
