/* What the parts of the builder share. */
#pragma once

#include "analysis/path/lock_queues.h"
#include "analysis/path/sends.h"
#include "analysis/path/survey.h"
#include "model/state.h"

struct followed_process {
	uint32_t id, pid, ppid;
	bool is_build_tool, is_traced, is_command;
	uint32_t build_step;
	/* The exit or the signal that ends all its threads. */
	struct kill {
		uint64_t ts;
		uint32_t thread, turn;
	} kill;
	struct idmap connections; /* by descriptor; see replies.c */
	struct path_subject life; /* which ends with the last of its threads to die */
};

/* What a thread's calls to epoll, and the reads after them, have shown. */
struct event_loop {
	uint32_t wait;	       /* the turn after its last sleep in epoll */
	uint32_t unread_count; /* of the descriptors that this set has announced since */
	int32_t epoll_fd, last_read_fd;
	uint64_t waker_key; /* of what ended that sleep, until the first read */
	/* Of the call that it is in. */
	int32_t call_fd;
	uint32_t call_peer, wait_before_call;
	bool reads_waker, is_asking;
	struct send sender; /* if its turn is not 0 */
};

struct followed_thread {
	uint32_t id;
	uint32_t turn;	     /* its latest */
	uint32_t input_turn; /* its latest after a wait for input */
	struct followed_process *process;
	bool is_traced, is_kernel, is_on_cpu, is_blocked, is_dead;
	bool has_sent; /* on a socket */
	/* The first unnamed Unix socket that it used, and whether it began by reading that. */
	struct first_pair {
		int32_t fd;
		bool is_known, was_read;
	} first_pair;
	bool awaits_peer;  /* its wait began while a socket owed it something */
	struct turn next;  /* so far, while it is off the CPU */
	uint64_t lock_key; /* of the queue that it is counted in, or 0 */
	/* A wake-up that came before it had left the CPU. */
	struct waking_thread {
		struct followed_thread *thread; /* only during the waking's own event */
		uint32_t id, turn;
	} early_waker;
	uint64_t early_wake_ns;
	/* Its last rest: when that began and ended, and the thread that ended it, if one did. */
	uint64_t rested_ns, busy_since_ns;
	uint32_t roused_by;
	uint64_t roused_ns;    /* the end of the last rest that a thread ended */
	uint64_t futex_key;    /* that it last waited for */
	uint64_t unblocked_ns; /* the end of its last wait of any kind */
	uint64_t replied_ns;   /* the end of its last wait for a reply */
	struct askers askers;
	bool was_polling, serves_many;
	/* Its last wait, if that was for a socket and a later read may name the sender. */
	uint32_t unexplained_turn;
	uint8_t unexplained_rule;
	bool next_is_unexplained;
	uint64_t heeded_kill_ns;
	uint64_t traced_ns, ran_ns, on_cpu_ns, died_ns;
	struct event_loop loop;
	struct longest_span longest_span;
};

struct followed_slice {
	uint32_t first_thread, first_turn;
	bool is_wanted, began_earlier;
	uint8_t call_role; /* for replies.c, or 0 */
};

struct followed_cpu {
	uint32_t turn, last_turn; /* which has it now, or 0; and which had it before */
	uint64_t switched_ns;
};

struct followed_host {
	VECTOR(struct followed_cpu) cpus;
	uint32_t open_gaps;
	uint64_t last_ns;
	bool has_traced_process, has_all_calls;
};

struct path_builder {
	struct path_survey *survey;
	struct graph *graph;
	struct state *state;
	struct state_slot slot;
	struct names *names;
	const struct name *exit_group;
	uint64_t now;
	struct lock_queues lock_queues;
	struct sends sends;
	struct idmap far_ends;	    /* the connections whose servers are known */
	VECTOR(uint8_t) call_roles; /* by a syscall's name id */
	struct idmap app_lanes;
	struct path_subject busiest;
	uint64_t busiest_ran_ns, slowest_span_ns;
	struct rank first_rank;
	bool has_command;
	struct followed_host hosts[];
};

static inline struct followed_thread *builder__of(const struct path_builder *builder,
						  const struct live_thread *live)
{
	return slot_of(live, builder->slot.thread);
}

/* NULL unless it is traced. */
static inline struct followed_thread *builder__traced(const struct path_builder *builder,
						      uint16_t host, uint32_t tid)
{
	struct followed_thread *thread =
		tid ? builder__of(builder, state__thread(builder->state, host, tid)) : NULL;

	return thread && thread->is_traced ? thread : NULL;
}
