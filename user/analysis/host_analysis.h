/* What the analysis keeps on one host while it reads events. For this folder only. */
#pragma once

#include <sys/queue.h>

#include "analysis/functions/long_waits.h"
#include "analysis/report.h"
#include "analysis/usage_tree.h"
#include "model/state.h"

#define PART_NONE PARTS /* dead, or not traced */
#define SHARE_NONE SHARES

/*
 * Time is read from two clocks. `counted` runs while the chosen phase is open, and `trusted` also
 * stops while events are being lost. Waits accrue on the second, and what that leaves of the
 * first is "other". So the parts add up exactly, and no event has to visit every thread.
 */
struct clocks {
	uint64_t counted, trusted;
};

struct timed_process {
	struct process_row row;
	uint64_t index, counted_at_start;
	bool is_kernel, has_row;
};

struct timed_thread {
	struct thread_row row;
	uint64_t index;
	bool traced, has_row;
	bool is_waiting; /* in a wait that is yet to be counted */
	uint8_t part, share;
	uint32_t open_spans;
	struct clocks since;
	uint64_t since_ns;
	struct timed_process *process; /* NULL until it and the thread are described */
	struct gil_wait {
		struct timed_gil *of; /* or NULL */
		bool is_blocked;      /* or else it has timed out, and may wait again */
		uint64_t wait_ns, ran_ns;
	} gil;
};

struct timed_slice {
	const struct name *name; /* NULL for one that is not timed */
	uint8_t kind;
	bool began_counted;
	uint32_t tid;
	uint32_t entry; /* of a span's thread in the roster, which may end first */
	uint64_t start_ns, counted_at_start;
	uint64_t idle_at_start, aside_at_start; /* of a syscall */
	struct split time_at_start;		/* of a span */
	struct open_phase *phase;		/* of a phase */
	uint64_t input_ns, output_ns;		/* of an operation */
	struct open_transfer transfer;		/* of a syscall */
};

/* A stack may come after its process has ended. */
#define REMEMBERED_PROCESSES 4096

struct ended_process {
	uint32_t pid;
	char name[THREAD_NAME_SIZE];
};

/* A phase whose end was lost is cut back to the begin of a gap, so the latest gaps are kept. */
#define REMEMBERED_GAPS 64

struct moment {
	uint64_t ns;
	struct split time; /* of all threads, until then */
};

#define REMEMBERED_STRETCHES 8

/* On the trusted clock. */
struct timed_cpu {
	uint64_t switched, last_untraced, stretch_count;
	struct stretch {
		uint64_t begin, end;
	} untraced[REMEMBERED_STRETCHES];
};

TAILQ_HEAD(phase_list, open_phase);

struct host_analysis {
	const struct state *state;
	struct state_slot slot;
	struct report *report;
	struct host_report *host;
	uint16_t index;
	struct idmap *tallies; /* shared by all hosts */
	int error;
	uint64_t now;
	struct clocks clocks;
	uint32_t open_gaps, open_chosen_phases;
	const struct name *chosen_phase;
	struct idmap app_tracks, phase_totals, gils;
	uint32_t newborn_tid; /* of the latest fork, whose thread starts as runnable */
	/* The sum over all threads of a part is its offset plus its population times its clock. */
	uint64_t population[PARTS], offsets[PARTS], alive, alive_offset;
	uint64_t share_population[SHARES], share_offsets[SHARES];
	VECTOR(struct timed_cpu) cpus;
	struct phase_list open_phases; /* the newest first */
	/*
	 * A phase is begun until the reading that covers its begin has passed, then in the tree,
	 * and then ended until the reading that covers its end has passed.
	 */
	struct phase_list begun_phases, ended_phases;
	struct usage_tree spanning_phases;
	uint32_t ended_phase_count;
	struct usage_sum whole_usage;
	uint64_t measured_until;
	struct host_phases profiled_phases;
	struct long_waits long_waits;
	uint64_t gap_count;
	struct moment gap_begins[REMEMBERED_GAPS];
	struct ended_process ended[REMEMBERED_PROCESSES];
};

static inline bool host_analysis__is_counting(const struct host_analysis *analysis)
{
	return !analysis->chosen_phase || analysis->open_chosen_phases;
}

/* NULL if `live` is NULL, or if the thread or its process is not described. */
static inline struct timed_thread *host_analysis__timed(const struct host_analysis *analysis,
							const struct live_thread *live)
{
	struct timed_thread *thread = slot_of(live, analysis->slot.thread);

	return thread && thread->process ? thread : NULL;
}

static inline struct timed_thread *host_analysis__thread(const struct host_analysis *analysis,
							 uint32_t tid)
{
	return host_analysis__timed(analysis, state__thread(analysis->state, analysis->index, tid));
}

/* In the roster. */
static inline uint32_t host_analysis__entry(const struct host_analysis *analysis, uint32_t tid)
{
	return roster__entry(analysis->report->roster,
			     state__thread(analysis->state, analysis->index, tid));
}

/* Adds a thread's wait to the resource's row. Gives that, or NULL if the wait does not count. */
struct wait_row *host_analysis__count_wait(struct host_analysis *analysis,
					   const struct live_thread *live,
					   const struct resource *resource, uint64_t wait_ns);

/* Keeps the first error, and prints it if it is -ENOMEM. Any other has been printed already. */
void host_analysis__check(struct host_analysis *analysis, int error);
