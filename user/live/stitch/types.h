/* What the stitcher remembers, shared by the files of this folder only. */
#pragma once

#include <sys/queue.h>

#include "base/buffer.h"
#include "base/idmap.h"
#include "base/util.h"
#include "base/vector.h"
#include "live/stitch/command_line.h"
#include "live/stitch/config.h"
#include "live/stitch/mark_names.h"
#include "live/stitch/nests.h"
#include "live/stitch/open_call.h"
#include "live/stitch/title_looks.h"
#include "live/totals.h"
#include "records.h"

#define REMEMBERED_GAPS 64
#define CACHED_ERRNOS 600
#define DEFAULT_PRIO 120

/* The open spans of a thread or a goroutine. */
struct span_stack {
	VECTOR(struct span_frame) frames;
	struct nest_vector nests;
	uint16_t lane;
};

struct function_entry {
	const struct name *name;
	uint64_t stack_pointer, return_address;
};

struct process {
	uint32_t pid;
	struct process_info info;
	struct command_line *command; /* NULL while unknown */
	bool command_is_stale;
	bool may_set_title; /* it was forked, and has not called exec */
	bool traced;
	char name[THREAD_NAME_SIZE];
	struct thread *threads;
	struct thread *leader;
	struct idmap goroutines; /* of struct span_stack, while not empty */
	struct u64_vector goroutine_lanes;
	struct first_gil {
		uint64_t address, code_start; /* the second changes with an exec */
	} first_gil;
};

/* What every hot record touches comes first, to share a cache line. */
struct thread {
	uint32_t tid;
	uint32_t cpu; /* NO_CPU while off every CPU */
	int16_t prio;
	bool state_known;
	bool in_call;
	bool call_may_be_unseen; /* it was found, and has made no syscall since */
	bool call_lacks_exe;
	bool entry_may_be_lost; /* its next return may be that of a call that is counted already */
	bool exiting;
	bool dead; /* a leader stays in the table, dead, until its last thread ends */
	bool listed_dead;
	bool exec_ends_spans;
	bool block_was_seen_to_begin, stack_is_owed;
	bool has_source_tracks;
	uint8_t deferred_mark; /* a span's mark waits for the end of the call that carried it */
	bool is_blocked, waits_for_io, waits_for_work;
	uint8_t wait; /* enum wait_kind, while it is blocked */
	struct open_call call;
	uint32_t census;
	uint64_t last_seen;
	const struct resource *found_in; /* what its call said of the wait that a census found */
	uint64_t wait_key;		 /* the kernel's, while it is blocked */
	uint64_t slice_floor;		 /* when it last began or ended a slice */
	uint64_t blocked_since, woken_at;
	uint64_t stackless_since,
		stackless_ns; /* a long block that has ended, and awaits its stack */
	struct thread_info info;
	uint32_t exit_word;
	uint64_t announced_ts;
	uint64_t held_call_ts; /* the start of the last held call, which may be reported twice */
	uint64_t span_floor;   /* no span began before this: its birth, or its exec */
	struct function_entry last_head; /* of a split function shown only as instants */
	uint64_t returned_span_ts;	 /* the start of the last held span that returned */
	struct span_stack spans;
	const struct name *deferred_name;
	struct buffer blocked_stack; /* a struct record_stack, which varies in size */
	struct process *process;
	struct thread *next, *previous;
};

struct cpu {
	struct thread *current;
	uint64_t switched_ts;
	bool current_known;
	bool in_gap;
	uint64_t gap_start;
	uint64_t lost[LOSS_KINDS];
};

/* The phases, or the operations, that have begun and not ended. */
struct open_marks {
	struct idmap by_key;
	TAILQ_HEAD(, open_mark) by_age; /* the oldest first */
	uint32_t count;
	struct u64_vector lanes;
};

struct gap {
	uint64_t start, end;
};

/* A resource that the kernel has described. */
struct known_resource {
	struct known_resource *older; /* of its bucket */
	uint64_t kernel_key;
	uint32_t holder;	/* a kernel tid, or 0 */
	bool holder_is_visible; /* under that id, whether or not it is traced */
	bool takes_after_set;	/* it brings work if what it is polled with does */
	bool is_javas;		/* it brings work to the virtual machine's own threads */
	const char *protocol;	/* of a socket, or NULL */
	struct resource *resource;
	struct resource *opposite; /* the same but for brings_work, once needed */
};

struct stitcher {
	struct stitcher_config config;
	struct capture_totals totals;
	int error;
	uint64_t record_ts; /* of the record in hand, on the trace's clock */
	uint64_t now;	    /* of the last event */
	uint64_t watermark;
	uint64_t given_until; /* every record up to this time should have been given */
	uint64_t open_calls_checked;
	uint32_t census;
	uint64_t census_ts;
	uint64_t unplaced_loss[LOSS_KINDS];
	struct buffer early_mappings;		     /* COMMAND's, until it is traced */
	uint64_t reported_omissions[OMISSION_KINDS]; /* how much of the totals is emitted */
	struct idmap threads;			     /* by kernel tid */
	struct idmap processes;			     /* by visible pid */
	struct title_looks title_looks;
	struct open_marks phases, operations;
	struct mark_names mark_names;
	uint32_t last_flow;
	struct cpu *cpus;
	struct gap gaps[REMEMBERED_GAPS];
	uint64_t gap_count;
	struct idmap source_kinds;     /* by their codes */
	struct idmap source_slices;    /* the innermost that is open on each track */
	struct idmap resource_buckets; /* the newest known_resource of each */
	struct idmap plain_resources;  /* those with a constant name */
	struct idmap source_lanes;
	const struct name *call_names[ABI_COUNT][SYSCALL_NR_LIMIT];
	const struct name *errno_names[CACHED_ERRNOS];
};
