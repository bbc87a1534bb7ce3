/* The packets that describe one host's processes and threads, and their tracks. */
#pragma once

#include "formats/perfetto/write/draft.h"
#include "model/state.h"

struct written_thread {
	uint64_t track;
	bool is_described, has_track;
	struct name_memo memo;
	uint64_t first_ts;
};

struct task_packets {
	struct state *state;
	struct state_slot slot;
	uint16_t host;
	uint32_t process_tracks;
	uint64_t tid_round;
	struct idmap tids_of_round; /* a bit for each tid that has a track in this round */
};

/* All hosts share the one slot. */
struct state_slot task_packets__claim(struct state *state);
struct task_packets task_packets__init(struct state *state, struct state_slot slot, uint16_t host);
void task_packets__free(struct task_packets *tasks);

static inline struct written_thread *task_packets__of(const struct task_packets *tasks,
						      const struct live_thread *thread)
{
	return slot_of(thread, tasks->slot.thread);
}

int task_packets__process(struct task_packets *tasks, const struct event *event,
			  struct buffer *out);
int task_packets__thread(struct task_packets *tasks, const struct event *event, struct buffer *out);
int task_packets__state(struct task_packets *tasks, const struct event *event, struct buffer *out);

/* The track for the thread's slices. A thread that was never described gets no name, at `ts`. */
int task_packets__thread_track(struct task_packets *tasks, uint32_t tid, uint64_t ts,
			       uint64_t *track, struct buffer *out);

/* The track to put a process's own tracks under, or 0 if the process is unknown. */
int task_packets__process_track(struct task_packets *tasks, uint32_t pid, uint64_t *track,
				struct buffer *out);

/* The same for a process that may just have ended. */
int task_packets__track_of_process(struct task_packets *tasks, const struct live_process *live,
				   uint64_t *track, struct buffer *out);
