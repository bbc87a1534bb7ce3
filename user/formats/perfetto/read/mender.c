#include "formats/perfetto/read/mender.h"

#include "base/log.h"
#include "model/source_args.h"

#define UNNAMED "(name lost)"

struct mended_host {
	struct u32_vector running_tids; /* by CPU */
};

struct mender mender__init(struct state *state)
{
	state__claim(state, (struct slot_sizes){ 0 }, SLICES_WITHOUT_ARGS);
	return (struct mender){ .state = state,
				.reason = arg__text(NAME_UNFINISHED, "events lost") };
}

void mender__free(struct mender *mender)
{
	vector__for_each (&mender->hosts, host)
		vector__free(&host->running_tids);
	vector__free(&mender->hosts);
	vector__free(&mender->patches);
	arena__free(&mender->source_ends);
}

static int end_slices(struct mender *mender, uint16_t host, uint64_t ts)
{
	struct event end = { .ts = ts,
			     .kind = EVENT_SLICE_END,
			     .host = host,
			     .slice = { .args = &mender->reason, .arg_count = 1 } };
	const struct live_thread *thread;
	int error = 0;

	TAILQ_FOREACH (thread, &mender->state->hosts[host].threads, link) {
		end.tid = thread->tid;
		for (uint32_t i = 0; i < thread->stack.depth && !error; i++)
			error = vector__append(&mender->patches, end);
	}
	return error;
}

static int end_source_slice(struct mender *mender, struct event event, uint64_t ts)
{
	struct arg *args = arena__alloc(&mender->source_ends, MAX_ARGS * sizeof(*args));
	struct source_event *end = arena__alloc(&mender->source_ends, sizeof(*end));

	if (!args || !end)
		return -ENOMEM;
	*end = source__unfinished_end(event.source, mender->reason, args);
	event.source = end;
	event.ts = ts;
	return vector__append(&mender->patches, event);
}

static int end_source_slices(struct mender *mender, uint16_t host, uint64_t ts)
{
	const struct live_track *track;
	int error = 0;

	TAILQ_FOREACH (track, &mender->state->hosts[host].tracks, link) {
		const struct slice_stack *stack = &track->stack;

		for (uint32_t i = track->is_lane ? 0 : stack->depth; i && !error; i--)
			error = end_source_slice(
				mender,
				slice_stack__begin(stack,
						   state__slice_at(mender->state, stack, i - 1)),
				ts);
	}
	return error;
}

static int vacate_cpus(struct mender *mender, uint16_t host, uint64_t ts)
{
	struct u32_vector *running = &mender->hosts.items[host].running_tids;
	struct event leaves = { .ts = ts,
				.kind = EVENT_SWITCH,
				.host = host,
				.switched = { .vacancy = VACANT_LOST,
					      .prev.state = STATE_UNKNOWN } };
	int error = 0;

	for (; leaves.cpu < running->count && !error; leaves.cpu++) {
		leaves.tid = running->items[leaves.cpu];
		if (leaves.tid)
			error = vector__append(&mender->patches, leaves);
	}
	running->count = 0;
	return error;
}

/* Nothing says whose chunk it was, so every host that has shown itself gets the gap. */
int mender__bridge(struct mender *mender, uint64_t from_ts, uint64_t to_ts)
{
	static const uint64_t uncounted[LOSS_KINDS];
	struct event begin = { .ts = from_ts, .kind = EVENT_GAP_BEGIN };
	struct event end = { .ts = to_ts, .kind = EVENT_GAP_END, .lost = uncounted };
	int error = vector__reach(&mender->hosts, 0) ? 0 : -ENOMEM;

	mender->has_seen_gap = true;
	arena__reset(&mender->source_ends);
	for (; begin.host < mender->hosts.count && !error; begin.host++) {
		error = end_slices(mender, begin.host, from_ts);
		if (!error)
			error = end_source_slices(mender, begin.host, from_ts);
		if (!error)
			error = vacate_cpus(mender, begin.host, from_ts);
		if (!error)
			error = vector__append(&mender->patches, begin);
	}
	for (; end.host < mender->hosts.count && !error; end.host++)
		error = vector__append(&mender->patches, end);
	return error ? log__out_of_memory() : 0;
}

static int need_process(struct mender *mender, const struct event *event, uint32_t pid)
{
	static const char *const argv[] = { UNNAMED };
	static const struct process_info unnamed = { .argv_is_name = true,
						     .argc = 1,
						     .argv = argv };

	if (state__process(mender->state, event->host, pid))
		return 0;
	return vector__append(&mender->patches, (struct event){ .ts = event->ts,
								.kind = EVENT_PROCESS,
								.host = event->host,
								.tid = pid,
								.process = &unnamed });
}

static int need_thread(struct mender *mender, const struct event *event, uint32_t tid)
{
	const struct live_thread *thread = state__thread(mender->state, event->host, tid);
	struct thread_info *unnamed = &mender->unnamed[tid == event->tid ? 0 : 1];
	int error;

	if (!tid || (thread && thread->is_described))
		return 0;
	*unnamed = (struct thread_info){
		.traced = true, .pid = tid, .kernel_tid = tid, .name = UNNAMED
	};
	error = need_process(mender, event, tid);
	if (error)
		return error;
	return vector__append(&mender->patches, (struct event){ .ts = event->ts,
								.kind = EVENT_THREAD,
								.host = event->host,
								.tid = tid,
								.thread = unnamed });
}

static int name_tasks(struct mender *mender, const struct event *event)
{
	int error;

	switch (event->kind) {
	case EVENT_SWITCH:
		error = need_thread(mender, event, event->tid);
		return error ? error : need_thread(mender, event, event->switched.next_tid);
	case EVENT_WAKING:
	case EVENT_THREAD_STATE:
	case EVENT_WAIT:
		return need_thread(mender, event, event->tid);
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		return event->slice.lane ? 0 : need_thread(mender, event, event->tid);
	case EVENT_SOURCE:
		return need_thread(mender, event, event->tid);
	case EVENT_THREAD:
		return need_process(mender, event, event->thread->pid);
	case EVENT_FORK:
	case EVENT_COUNTER:
	case EVENT_SAMPLE:
	case EVENT_METRICS:
	case EVENT_PROCESS:
	case EVENT_THREAD_END:
	case EVENT_GAP_BEGIN:
	case EVENT_GAP_END:
	case EVENT_OMISSION:
	case EVENT_CLOCKS:
	case EVENT_APP_TRACK:
	case EVENT_APP:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return 0;
}

int mender__note_host(struct mender *mender, const struct event *event)
{
	struct mended_host *host = vector__reach(&mender->hosts, event->host);
	uint32_t *running;

	if (!host || event->kind != EVENT_SWITCH)
		return host ? 0 : log__out_of_memory();
	running = vector__reach(&host->running_tids, event->cpu);
	if (!running)
		return log__out_of_memory();
	*running = event->switched.next_tid;
	return 0;
}

static bool ends_nothing(const struct mender *mender, const struct event *event)
{
	const struct live_thread *thread;
	const struct live_track *track;

	if (event->kind == EVENT_SOURCE && event->source->type == SOURCE_END) {
		track = state__track(mender->state, event->host, event__track_key(event));
		return !track || !track->stack.depth;
	}
	if (event->kind != EVENT_SLICE_END || event->slice.lane)
		return false;
	thread = state__thread(mender->state, event->host, event->tid);
	return !thread || !thread->stack.depth;
}

int mender__follow(struct mender *mender, const struct event *event)
{
	int error = mender__note(mender, event);

	if (error)
		return error;
	return name_tasks(mender, event) ? log__out_of_memory() : !ends_nothing(mender, event);
}
