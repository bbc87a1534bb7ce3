/* The packets that describe processes and threads, and what the writer must remember of them. */
#pragma once

#include "base/idmap.h"
#include "formats/perfetto/write/bundle_encoder.h"

struct written_thread {
	uint32_t pid;
	bool has_track;
	uint64_t track;
	uint64_t first_ts;
	struct name_memo memo;
	char name[THREAD_NAME_SIZE];
};

/* A zeroed struct is ready. */
struct task_packets {
	struct idmap threads;
	struct idmap processes;
	uint32_t process_tracks;
	uint64_t tid_round;
	struct idmap tids_of_round; /* a bit for each tid that has a track in this round */
};

static inline struct written_thread *task_packets__find(const struct task_packets *tasks,
							uint32_t tid)
{
	return idmap__get(&tasks->threads, tid);
}

int task_packets__process(struct task_packets *tasks, const struct event *event,
			  struct buffer *out);
int task_packets__thread(struct task_packets *tasks, const struct event *event, struct buffer *out);
int task_packets__state(struct task_packets *tasks, const struct event *event, struct buffer *out);

/* Gives the thread the track for its slices. */
int task_packets__add_track(struct task_packets *tasks, uint32_t tid, struct buffer *out);

/* The track to put a process's own tracks under, or 0 if the process is unknown. */
int task_packets__process_track(struct task_packets *tasks, uint32_t pid, uint64_t *track,
				struct buffer *out);

void task_packets__forget(struct task_packets *tasks, uint32_t tid);
void task_packets__free(struct task_packets *tasks);
