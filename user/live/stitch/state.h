/* The stitcher's state, shared by the files of this folder only. */
#pragma once

#include <sys/queue.h>

#include "base/buffer.h"
#include "base/idmap.h"
#include "base/util.h"
#include "live/stitch/command_line.h"
#include "live/stitch/mark_names.h"
#include "live/stitch/stitcher.h"

#define REMEMBERED_GAPS 64
#define CACHED_ERRNOS 600
#define DEFAULT_PRIO 120

/* The open spans of a thread or a goroutine. */
struct span_stack {
	struct buffer frames, nests;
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
	bool traced;
	char name[THREAD_NAME_SIZE];
	struct thread *threads;
	struct thread *leader;
	struct idmap goroutines; /* of struct span_stack, while not empty */
	struct buffer goroutine_lanes;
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
	bool block_was_seen_to_begin;
	bool has_source_tracks;
	uint8_t deferred_mark; /* a span's mark waits for the end of the call that carried it */
	uint32_t census;
	uint64_t last_seen;
	uint64_t slice_floor; /* when it last began or ended a slice */
	uint64_t blocked_since, woken_at;
	struct thread_info info;
	uint64_t announced_ts;
	uint64_t held_call_ts; /* the start of the last held call, which may be reported twice */
	uint64_t span_floor;   /* no span began before this: its birth, or its exec */
	struct function_entry last_head; /* of a function with parts whose calls are only marked */
	uint64_t returned_span_ts;	 /* the start of the last held span that returned */
	struct span_stack spans;
	const struct name *deferred_name;
	struct buffer blocked_stack;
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
	struct buffer lanes;
};

struct gap {
	uint64_t start, end;
};

struct stitcher {
	struct stitcher_config config;
	struct capture_totals totals;
	int error;
	uint64_t record_ts; /* of the record in hand, on the trace's clock */
	uint64_t now;	    /* of the last event */
	uint64_t watermark;
	uint64_t merged_until; /* every record up to this time should have been given */
	uint64_t open_calls_checked;
	uint32_t census;
	uint64_t census_ts;
	uint64_t unplaced_loss[LOSS_KINDS];
	uint64_t reported_omissions[OMISSION_KINDS]; /* the part of the totals that is emitted */
	struct idmap threads;			     /* by kernel tid */
	struct idmap processes;			     /* by visible pid */
	struct open_marks phases, operations;
	struct mark_names mark_names;
	uint32_t last_flow;
	struct cpu *cpus;
	struct gap gaps[REMEMBERED_GAPS];
	uint64_t gap_count;
	struct idmap source_kinds;  /* by their codes */
	struct idmap source_slices; /* the innermost that is open on each track */
	const struct name *call_names[ABI_COUNT][SYSCALL_NR_LIMIT];
	const struct name *errno_names[CACHED_ERRNOS];
};

static inline uint64_t trace_time(const struct stitcher *stitcher, uint64_t kernel_ts)
{
	int64_t ts = (int64_t)kernel_ts + stitcher->config.clock_offset_ns;

	return ts > 0 ? (uint64_t)ts : 0;
}

static inline void emit_as_stamped(struct stitcher *stitcher, const struct event *event)
{
	stitcher->totals.events += event->kind != EVENT_WATERMARK;
	if (!stitcher->error)
		stitcher->error = sink__put(&stitcher->config.sink, event);
}

/* A record that came out of order is given the earliest time that keeps the order. */
static inline void emit(struct stitcher *stitcher, struct event *event)
{
	uint64_t earliest = MAX(stitcher->now, stitcher->watermark + 1);

	event->ts = stitcher->now = MAX(stitcher->record_ts, earliest);
	emit_as_stamped(stitcher, event);
}

static inline struct thread *find_thread(struct stitcher *stitcher, uint32_t kernel_tid)
{
	struct thread *thread = idmap__get(&stitcher->threads, kernel_tid);

	if (!thread || thread->dead)
		return NULL;
	thread->last_seen = stitcher->record_ts;
	return thread;
}

static inline struct thread *traced_thread(struct stitcher *stitcher, uint32_t kernel_tid)
{
	struct thread *thread = find_thread(stitcher, kernel_tid);

	return thread && thread->info.traced ? thread : NULL;
}

/* tasks.c */
void tasks__describe(struct stitcher *stitcher, uint32_t cpu, const struct record_task *record,
		     size_t size);
void tasks__exec(struct stitcher *stitcher, uint32_t cpu, const struct record_exec *record,
		 size_t size);
void tasks__rename(struct stitcher *stitcher, const struct record_rename *record);
void tasks__exit(struct stitcher *stitcher, uint32_t cpu, const struct record_exit *record);
void tasks__end_census(struct stitcher *stitcher);

/* table.c */
struct thread *table__add_thread(struct stitcher *stitcher, const struct record_task *record);
void table__announce_process(struct stitcher *stitcher, struct process *process);
void table__announce_thread(struct stitcher *stitcher, struct thread *thread);
void table__end_thread(struct stitcher *stitcher, struct thread *thread);
void table__end_process(struct stitcher *stitcher, struct process *process);
void table__clear(struct stitcher *stitcher);

/* cpus.c */
void cpus__switch(struct stitcher *stitcher, uint32_t cpu, const struct record_switch *record);
void cpus__waking(struct stitcher *stitcher, uint32_t cpu, const struct record_waking *record);
void cpus__listed(struct stitcher *stitcher, struct thread *thread,
		  const struct record_task *record);
void cpus__place(struct stitcher *stitcher, uint32_t cpu, struct thread *thread);
void cpus__evict(struct stitcher *stitcher, struct thread *thread, enum thread_state state);
void cpus__lose_track(struct stitcher *stitcher, uint32_t cpu);

/* A record that a thread made proves where it runs. */
static inline void cpus__see_running(struct stitcher *stitcher, uint32_t cpu, struct thread *thread)
{
	if (thread->cpu != cpu && stitcher->config.sched && cpu != NO_CPU)
		cpus__place(stitcher, cpu, thread);
}

enum unfinished {
	UNFINISHED_LOST,
	UNFINISHED_EXIT,
	UNFINISHED_EXEC,
	UNFINISHED_LEFT,
	UNFINISHED_REPLACED,
	UNFINISHED_UNWOUND,
	UNFINISHED_TAIL_CALL,
	UNFINISHED_CROWDED,
};

/* slices.c */
/* Emits a begin at `late_ts` if that is not 0, but not before `floor`, and after the watermark. */
void slices__begin(struct stitcher *stitcher, struct event *event, uint64_t late_ts,
		   uint64_t floor);
struct arg slices__reason(enum unfinished why);
/* Emits an end that says why it has no result. `event` gives the thread and the lane. */
void slices__abandon(struct stitcher *stitcher, struct thread *thread, struct event event,
		     enum unfinished why);
/* A lane that has been free since before `ts`, or 0. */
uint16_t slices__take_lane(struct buffer *lanes, uint64_t ts);
void slices__free_lane(struct buffer *lanes, uint16_t lane, uint64_t ts);

/* spans.c */
void spans__probe(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record);
void spans__held(struct stitcher *stitcher, uint32_t cpu, const struct record_probe *record);
void spans__left(struct stitcher *stitcher, const struct record_probe *record);
void spans__mark(struct stitcher *stitcher, struct thread *thread, bool begins,
		 const struct name *name);
/* Does what had to wait for the end of the thread's syscall. */
void spans__after_call(struct stitcher *stitcher, struct thread *thread);
/* Ends the thread's call and all its spans. */
void spans__abandon(struct stitcher *stitcher, struct thread *thread, enum unfinished why);
void spans__abandon_goroutines(struct stitcher *stitcher, struct thread *thread,
			       enum unfinished why);
void spans__free_goroutine(void *stack);

/* marks.c */
void marks__init(struct stitcher *stitcher);
void marks__record(struct stitcher *stitcher, uint32_t cpu, const struct record_mark *record);
/* Ends the phases and operations that may have lost a mark in the gap that began at `gap_ns`. */
void marks__cut(struct stitcher *stitcher, const struct lost_marks *lost, uint64_t gap_ns);
void marks__clear(struct stitcher *stitcher);

/* samples.c */
void samples__record(struct stitcher *stitcher, uint32_t cpu, const struct record_stack *record,
		     size_t size);
void samples__mapping(struct stitcher *stitcher, const struct record_mapping *record);
void samples__end_block(struct stitcher *stitcher, struct thread *thread);
/* Hands on the stacks of the blocks that go on at the end. */
void samples__finish(struct stitcher *stitcher);

/* calls.c */
void calls__enter(struct stitcher *stitcher, uint32_t cpu, const struct record_enter *record,
		  size_t size);
void calls__return(struct stitcher *stitcher, uint32_t cpu, const struct record_return *record,
		   size_t size);
void calls__filtered_return(struct stitcher *stitcher, uint32_t cpu,
			    const struct record_call *record, size_t size);
void calls__held(struct stitcher *stitcher, uint32_t cpu, const struct record_call *record,
		 size_t size);
/* Opens the call that a found thread turns out to be in. `args` may be NULL. */
void calls__discover(struct stitcher *stitcher, struct thread *thread, uint8_t flags, int32_t nr,
		     const struct call_args *args, const char *path, size_t path_size);
void calls__abandon(struct stitcher *stitcher, struct thread *thread, enum unfinished why);

/* sources.c */
void sources__record(struct stitcher *stitcher, const struct record *record, size_t size);
void sources__lose_track(struct stitcher *stitcher, uint32_t cpu);
void sources__end_thread(struct stitcher *stitcher, const struct thread *thread);
void sources__clear(struct stitcher *stitcher);

/* gaps.c */
void gaps__begin(struct stitcher *stitcher, uint32_t cpu);
void gaps__end(struct stitcher *stitcher, uint32_t cpu, const struct record_gap_end *record);
void gaps__report_unplaced(struct stitcher *stitcher);
void gaps__report_omissions(struct stitcher *stitcher);
/* The last moment at which what is known of the thread can be trusted. */
uint64_t gaps__trusted_until(const struct stitcher *stitcher, const struct thread *thread);
