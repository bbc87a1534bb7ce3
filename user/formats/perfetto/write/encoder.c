#include "formats/perfetto/write/encoder.h"

#include <errno.h>

#include "base/log.h"
#include "formats/perfetto/native_sources.h"
#include "formats/perfetto/schema.h"
#include "formats/perfetto/write/app_packets.h"
#include "formats/perfetto/write/bundle_drafts.h"
#include "formats/perfetto/write/lane_tracks.h"
#include "formats/perfetto/write/lifetime_packets.h"
#include "formats/perfetto/write/metric_tracks.h"
#include "formats/perfetto/write/resource_table.h"
#include "formats/perfetto/write/sample_encoder.h"
#include "formats/perfetto/write/slice_encoder.h"
#include "formats/perfetto/write/source_packets.h"
#include "formats/perfetto/write/status_packets.h"
#include "formats/perfetto/write/ties.h"
#include "formats/perfetto/write/wait_packets.h"

struct encoder {
	const struct idmap *threads; /* the state's, of this host */
	char suffix[TRACK_SUFFIX_SIZE];
	struct draft draft;
	struct slice_encoder slices;
	struct bundle_drafts bundles;
	struct sample_encoder samples;
	struct idmap described_tracks;
	struct metric_tracks metrics;
	struct task_packets tasks;
	struct ties ties;
	struct source_packets sources;
	struct wait_packets waits;
	struct resource_table resources;
	struct name_memo swapper;
	struct lifetime_packets lifetimes;
};

struct encoder_slots encoder__claim(struct state *state)
{
	struct encoder_slots slots;

	/* In this order, what a hot event needs of a thread lies together. */
	slots.ties = ties__claim(state);
	slots.tasks = task_packets__claim(state);
	slots.sources = source_packets__claim(state);
	slots.waits = wait_packets__claim(state);
	slots.lifetimes = lifetimes__claim(state);
	return slots;
}

struct encoder *encoder__create(struct state *state, const struct encoder_slots *slots,
				uint16_t host, const char *label, const struct trace_header *header)
{
	struct encoder *encoder = calloc(1, sizeof(*encoder));

	if (!encoder)
		return NULL;
	encoder->draft.number = 1;
	encoder->threads = &state->hosts[host].threads_by_tid;
	if (label)
		snprintf(encoder->suffix, sizeof(encoder->suffix), " [%s]", label);
	encoder->ties = ties__init(state, slots->ties);
	encoder->tasks = task_packets__init(state, slots->tasks, host);
	encoder->sources = (struct source_packets){ .slot = slots->sources,
						    .tasks = &encoder->tasks,
						    .suffix = encoder->suffix };
	encoder->waits = (struct wait_packets){ slots->waits, &encoder->tasks };
	encoder->lifetimes = (struct lifetime_packets){
		.lifetimes = lifetimes__init(state, slots->lifetimes, header),
		.tasks = &encoder->tasks,
		.suffix = encoder->suffix,
	};
	metric_tracks__init(&encoder->metrics, encoder->suffix, &encoder->draft.packets);
	encoder->slices.last_ts = header->start_ns;
	return encoder;
}

void encoder__destroy(struct encoder *encoder)
{
	if (!encoder)
		return;
	encoder__rest(encoder);
	bundle_drafts__free(&encoder->bundles);
	sample_encoder__restart(&encoder->samples);
	idmap__clear(&encoder->described_tracks, NULL);
	metric_tracks__free(&encoder->metrics);
	lifetime_packets__free(&encoder->lifetimes);
	task_packets__free(&encoder->tasks);
	resource_table__clear(&encoder->resources);
	ties__free(&encoder->ties);
	free(encoder);
}

static inline const struct resource *resource_of(const struct event *event)
{
	if (event->kind == EVENT_SWITCH)
		return event->switched.prev.resource;
	return event->kind == EVENT_WAKING ? event->waking.resource : NULL;
}

/* `named` is the thread whose name the event carries, or NULL. */
static inline int add_to_bundle(struct encoder *encoder, const struct event *event,
				const struct live_thread *named)
{
	static const char swapper[THREAD_NAME_SIZE] = "swapper";
	struct written_thread *written = task_packets__of(&encoder->tasks, named);
	bool has_name = written && written->is_described;
	int32_t resource = resource_table__place(&encoder->resources, resource_of(event),
						 &encoder->draft.packets);

	if (resource < 0)
		return resource;
	return bundle_drafts__add(
		&encoder->bundles, &encoder->draft, event, has_name ? named->info.name : swapper,
		has_name ? &written->memo : &encoder->swapper, (uint32_t)resource);
}

static NEVER_INLINE int add_first_slice(struct encoder *encoder, const struct event *event)
{
	uint64_t track;
	int error = task_packets__thread_track(&encoder->tasks, event->tid, event->ts, &track,
					       &encoder->draft.packets);

	return error ? error
		     : slice_encoder__add(&encoder->slices, event, track, &encoder->draft.packets);
}

static inline int add_slice(struct encoder *encoder, const struct event *event,
			    const struct live_thread *thread)
{
	const struct written_thread *written = task_packets__of(&encoder->tasks, thread);

	if (!written || !written->has_track)
		return add_first_slice(encoder, event);
	return slice_encoder__add(&encoder->slices, event, written->track, &encoder->draft.packets);
}

static int add_off_thread(struct encoder *encoder, const struct event *event)
{
	uint64_t track;
	int error = lane_tracks__track(&encoder->described_tracks, &encoder->tasks, event,
				       encoder->suffix, &track, &encoder->draft.packets);

	if (error)
		return error;
	return event->kind == EVENT_COUNTER
		       ? lane_tracks__counter(event, track, &encoder->draft.packets)
		       : slice_encoder__add(&encoder->slices, event, track,
					    &encoder->draft.packets);
}

static inline const struct live_thread *find_thread(const struct encoder *encoder, uint32_t tid)
{
	return idmap__get(encoder->threads, tid);
}

static int add_event(struct encoder *encoder, const struct event *event)
{
	struct buffer *out = &encoder->draft.packets;
	int error;

	switch (event->kind) {
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		return event->slice.lane
			       ? add_off_thread(encoder, event)
			       : add_slice(encoder, event, find_thread(encoder, event->tid));
	case EVENT_COUNTER:
		return add_off_thread(encoder, event);
	case EVENT_SAMPLE:
		return sample_encoder__add(&encoder->samples, event, out);
	case EVENT_METRICS:
		return metric_tracks__add(&encoder->metrics, event);
	case EVENT_SWITCH:
		return add_to_bundle(encoder, event,
				     find_thread(encoder, event->switched.next_tid));
	case EVENT_WAKING:
		return add_to_bundle(encoder, event, find_thread(encoder, event->tid));
	case EVENT_FORK:
		/* A new task has its creator's name. */
		error = add_to_bundle(encoder, event,
				      find_thread(encoder, event->fork.creator_tid));
		return error ? error : lifetime_packets__follow(&encoder->lifetimes, event, out);
	case EVENT_THREAD_END:
		error = add_to_bundle(encoder, event, encoder->tasks.state->ended_thread);
		return error ? error : lifetime_packets__follow(&encoder->lifetimes, event, out);
	case EVENT_SOURCE:
		return native_sources__have(event)
			       ? add_to_bundle(encoder, event, NULL)
			       : source_packets__add(&encoder->sources, event, out);
	case EVENT_PROCESS:
		return task_packets__process(&encoder->tasks, event, out);
	case EVENT_THREAD:
		error = task_packets__thread(&encoder->tasks, event, out);
		return error ? error : lifetime_packets__follow(&encoder->lifetimes, event, out);
	case EVENT_THREAD_STATE:
		return task_packets__state(&encoder->tasks, event, out);
	case EVENT_WAIT:
		return resource_table__found_wait(&encoder->resources, event, out);
	case EVENT_GAP_BEGIN:
		error = add_to_bundle(encoder, event, NULL);
		return error ? error : status_packets__gap(event, encoder->suffix, out);
	case EVENT_GAP_END:
		return status_packets__gap(event, encoder->suffix, out);
	case EVENT_OMISSION:
		return status_packets__omission(event, encoder->suffix, out);
	case EVENT_CLOCKS:
		return status_packets__clocks(event, out);
	case EVENT_APP_TRACK:
		return app_packets__track(&encoder->tasks, event, out);
	case EVENT_APP:
		return app_packets__event(event, out);
	case EVENT_END:
		return status_packets__end(event, out);
	case EVENT_WATERMARK:
		break;
	}
	return 0;
}

static NEVER_INLINE int add_any(struct encoder *encoder, const struct event *event)
{
	const struct event *written = ties__break(&encoder->ties, event);

	return written ? add_event(encoder, written) : log__out_of_memory();
}

static NEVER_INLINE int add_sched(struct encoder *encoder, const struct event *event)
{
	const struct state *state = encoder->tasks.state;
	bool is_switch = event->kind == EVENT_SWITCH;
	int error;

	if (ties__pass_sched(&encoder->ties, event,
			     is_switch ? event->switched.next_tid : event->waking.waker_tid))
		error = add_to_bundle(
			encoder, event,
			find_thread(encoder, is_switch ? event->switched.next_tid : event->tid));
	else
		error = add_any(encoder, event);
	if (error || !state->waiter || !wait__is_long(&state->ended_wait, event->ts))
		return error;
	return wait_packets__add(&encoder->waits, state->waiter, &state->ended_wait, event->ts,
				 &encoder->draft);
}

/* A thread's slices, switches and wakings are nearly all events, and seldom tie. */
int encoder__add(struct encoder *encoder, const struct event *event)
{
	const struct live_thread *thread;

	if (event__is_sched(event))
		return add_sched(encoder, event);
	if (!event__is_slice(event) || event->slice.lane)
		return add_any(encoder, event);
	thread = find_thread(encoder, event->tid);
	if (thread && ties__pass_slice(&encoder->ties, event, thread))
		return add_slice(encoder, event, thread);
	return add_any(encoder, event);
}

int encoder__add_open_wait(struct encoder *encoder, const struct live_thread *thread,
			   uint64_t end_ns)
{
	const struct wait *wait = &thread->waits.current;

	if (!thread->waits.is_waiting || !wait__is_long(wait, end_ns))
		return 0;
	return wait_packets__add(&encoder->waits, thread, wait, end_ns, &encoder->draft);
}

int encoder__add_open_lifetime(struct encoder *encoder, const struct live_process *process)
{
	return lifetime_packets__add_open(&encoder->lifetimes, process, &encoder->draft.packets);
}

bool encoder__has_unchanged_metrics(const struct encoder *encoder)
{
	return gauge_changes__has_devices(&encoder->metrics.changes);
}

int encoder__add_unchanged_metrics(struct encoder *encoder)
{
	return gauge_changes__close_device(&encoder->metrics.changes);
}

const struct draft *encoder__draft(const struct encoder *encoder)
{
	return &encoder->draft;
}

void encoder__take_draft(struct encoder *encoder, struct draft *empty)
{
	struct draft taken = encoder->draft;

	encoder->draft = *empty;
	/* The count may wrap, and 0 is for none. */
	encoder->draft.number = MAX(taken.number + 1, 1);
	*empty = taken;
	resource_table__clear(&encoder->resources);
	slice_encoder__restart(&encoder->slices);
	sample_encoder__restart(&encoder->samples);
}

void encoder__rest(struct encoder *encoder)
{
	draft__free(&encoder->draft);
	slice_encoder__free(&encoder->slices);
}
