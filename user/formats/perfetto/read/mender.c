#include "formats/perfetto/read/mender.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"

#define UNNAMED "(name lost)"

struct known_thread {
	uint16_t host;
	uint32_t tid, open_slices;
};

struct known_host {
	struct buffer running_tids; /* by CPU */
};

static uint64_t key_of(uint16_t host, uint32_t id)
{
	return (uint64_t)host << 32 | id;
}

/* A patch takes a nanosecond of its own, as long as the gap has any left before `limit`. */
static int patch(struct mender *mender, struct event event, uint64_t limit)
{
	event.ts = mender->last_ts += mender->last_ts < limit;
	return buffer__append(&mender->patches, &event, sizeof(event));
}

static int end_slices(struct mender *mender, uint64_t limit)
{
	struct known_thread *thread;
	int error = 0;

	mender->reason = arg__text(NAME_UNFINISHED, "events lost");
	idmap__for_each (&mender->threads, thread) {
		struct event end = { .kind = EVENT_SLICE_END,
				     .host = thread->host,
				     .tid = thread->tid,
				     .slice = { .args = &mender->reason, .arg_count = 1 } };

		for (; thread->open_slices && !error; thread->open_slices--)
			error = patch(mender, end, limit);
	}
	return error;
}

static int vacate_cpus(struct mender *mender, uint16_t host, uint64_t limit)
{
	struct buffer *cpus = &BUFFER_ITEMS(&mender->hosts, struct known_host)[host].running_tids;
	int error = 0;

	for (size_t cpu = 0; cpu < BUFFER_COUNT(cpus, uint32_t) && !error; cpu++) {
		struct event leaves = { .kind = EVENT_SWITCH,
					.host = host,
					.cpu = (uint16_t)cpu,
					.tid = BUFFER_ITEMS(cpus, uint32_t)[cpu],
					.switched = { .vacancy = VACANT_LOST,
						      .prev.state = STATE_UNKNOWN } };

		error = leaves.tid ? patch(mender, leaves, limit) : 0;
	}
	cpus->size = 0;
	return error;
}

/* Nothing says whose chunk it was, so every host that has shown itself gets the gap. */
int mender__bridge(struct mender *mender, uint64_t ts)
{
	static const uint64_t uncounted[LOSS_KINDS];
	size_t hosts = MAX(BUFFER_COUNT(&mender->hosts, struct known_host), 1);
	int error = end_slices(mender, ts);

	mender->has_seen_gap = true;
	for (size_t host = 0; host < hosts && !error; host++) {
		error = mender->hosts.size ? vacate_cpus(mender, (uint16_t)host, ts) : 0;
		if (!error)
			error = patch(
				mender,
				(struct event){ .kind = EVENT_GAP_BEGIN, .host = (uint16_t)host },
				ts);
	}
	/* What is left over is for the tasks that the next event may need. */
	mender->last_ts = MAX(mender->last_ts, ts - MIN(ts, hosts + 8));
	for (size_t host = 0; host < hosts && !error; host++)
		error = patch(mender,
			      (struct event){ .kind = EVENT_GAP_END,
					      .host = (uint16_t)host,
					      .lost = uncounted },
			      ts);
	return error ? log__out_of_memory() : 0;
}

static int need_process(struct mender *mender, const struct event *event, uint32_t pid)
{
	static const char *const argv[] = { UNNAMED };
	static const struct process_info unnamed = { .argv_is_name = true,
						     .argc = 1,
						     .argv = argv };
	uint64_t key = key_of(event->host, pid);

	if (idmap__get(&mender->processes, key))
		return 0;
	if (idmap__put(&mender->processes, key, mender))
		return -ENOMEM;
	if (event->kind == EVENT_PROCESS || !mender->has_seen_gap)
		return 0;
	return patch(mender,
		     (struct event){ .kind = EVENT_PROCESS,
				     .host = event->host,
				     .tid = pid,
				     .process = &unnamed },
		     event->ts);
}

static struct known_thread *add_thread(struct mender *mender, const struct event *event,
				       uint32_t tid)
{
	struct known_thread *thread =
		idmap__put_new(&mender->threads, key_of(event->host, tid), sizeof(*thread));
	struct thread_info *unnamed = &mender->unnamed[tid != event->tid];
	struct event described = {
		.kind = EVENT_THREAD, .host = event->host, .tid = tid, .thread = unnamed
	};

	if (!thread)
		return NULL;
	*thread = (struct known_thread){ event->host, tid, 0 };
	if (event->kind == EVENT_THREAD || !mender->has_seen_gap)
		return thread;
	*unnamed = (struct thread_info){
		.traced = true, .pid = tid, .kernel_tid = tid, .name = UNNAMED
	};
	return need_process(mender, event, tid) || patch(mender, described, event->ts) ? NULL
										       : thread;
}

static inline struct known_thread *need_thread(struct mender *mender, const struct event *event,
					       uint32_t tid)
{
	struct known_thread *thread = idmap__get(&mender->threads, key_of(event->host, tid));

	return thread ? thread : add_thread(mender, event, tid);
}

/* Gives the item at `index`, first adding zeroed ones up to it. */
static inline void *reach(struct buffer *items, size_t index, size_t size)
{
	size_t missing = (index + 1) * size - MIN((index + 1) * size, items->size);

	if (missing) {
		void *added = buffer__extend(items, missing);

		if (!added)
			return NULL;
		memset(added, 0, missing);
	}
	return items->data + index * size;
}

static int follow_switch(struct mender *mender, const struct event *event)
{
	struct known_host *host = reach(&mender->hosts, event->host, sizeof(*host));
	uint32_t *running = host ? reach(&host->running_tids, event->cpu, sizeof(*running)) : NULL;
	uint32_t next = event->switched.next_tid;

	if (!running)
		return -ENOMEM;
	*running = next;
	return mender->has_seen_gap && ((event->tid && !need_thread(mender, event, event->tid)) ||
					(next && !need_thread(mender, event, next)))
		       ? -ENOMEM
		       : 1;
}

static int follow_slice(struct mender *mender, const struct event *event)
{
	struct known_thread *thread = need_thread(mender, event, event->tid);

	if (!thread)
		return -ENOMEM;
	if (event->kind == EVENT_SLICE_END && !thread->open_slices)
		return !mender->has_seen_gap;
	thread->open_slices += event->kind == EVENT_SLICE_BEGIN;
	thread->open_slices -= event->kind == EVENT_SLICE_END;
	return 1;
}

static int follow(struct mender *mender, const struct event *event)
{
	uint64_t key = key_of(event->host, event->tid);

	if (event__is_slice(event))
		return event->slice.lane ? 1 : follow_slice(mender, event);
	switch (event->kind) {
	case EVENT_SWITCH:
		return follow_switch(mender, event);
	case EVENT_WAKING:
	case EVENT_THREAD_STATE:
		return mender->has_seen_gap && !need_thread(mender, event, event->tid) ? -ENOMEM
										       : 1;
	case EVENT_PROCESS:
		return !reach(&mender->hosts, event->host, sizeof(struct known_host)) ||
				       need_process(mender, event, event->tid)
			       ? -ENOMEM
			       : 1;
	case EVENT_THREAD:
		return need_process(mender, event, event->thread->pid) ||
				       !need_thread(mender, event, event->tid)
			       ? -ENOMEM
			       : 1;
	case EVENT_THREAD_END:
		free(idmap__remove(&mender->threads, key));
		idmap__remove(&mender->processes, key);
		return 1;
	default:
		return 1;
	}
}

int mender__follow(struct mender *mender, const struct event *event)
{
	int result = follow(mender, event);

	mender->last_ts = MAX(mender->last_ts, event->ts);
	return result < 0 ? log__out_of_memory() : result;
}

void mender__free(struct mender *mender)
{
	for (size_t i = 0; i < BUFFER_COUNT(&mender->hosts, struct known_host); i++)
		buffer__free(&BUFFER_ITEMS(&mender->hosts, struct known_host)[i].running_tids);
	buffer__free(&mender->hosts);
	buffer__free(&mender->patches);
	idmap__clear(&mender->threads, free);
	idmap__clear(&mender->processes, NULL);
}
