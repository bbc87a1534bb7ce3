#include "formats/perfetto/write/encoder.h"

#include <errno.h>

#include "base/log.h"
#include "formats/perfetto/schema.h"
#include "formats/perfetto/write/app_packets.h"
#include "formats/perfetto/write/lane_tracks.h"
#include "formats/perfetto/write/metric_tracks.h"
#include "formats/perfetto/write/sample_encoder.h"
#include "formats/perfetto/write/slice_encoder.h"
#include "formats/perfetto/write/status_packets.h"

struct encoder {
	uint16_t host;
	char suffix[TRACK_SUFFIX_SIZE];
	struct buffer packets, stamped;
	struct slice_encoder slices;
	struct bundle_encoder *bundles;
	struct sample_encoder running_samples, blocked_samples;
	struct idmap described_tracks;
	struct metric_tracks metrics;
	struct task_packets tasks;
	struct written_thread nobody;
	size_t bundle_size;
};

struct encoder *encoder__create(uint16_t host, const char *label, uint64_t start_ns)
{
	struct encoder *encoder = calloc(1, sizeof(*encoder));

	if (!encoder || !(encoder->bundles = bundle_encoder__create())) {
		free(encoder);
		return NULL;
	}
	encoder->host = host;
	if (label)
		snprintf(encoder->suffix, sizeof(encoder->suffix), " [%s]", label);
	snprintf(encoder->nobody.name, sizeof(encoder->nobody.name), "swapper");
	encoder->slices.last_ts = start_ns;
	return encoder;
}

void encoder__destroy(struct encoder *encoder)
{
	if (!encoder)
		return;
	encoder__rest(encoder);
	bundle_encoder__destroy(encoder->bundles);
	sample_encoder__restart(&encoder->running_samples);
	sample_encoder__restart(&encoder->blocked_samples);
	idmap__clear(&encoder->described_tracks, NULL);
	metric_tracks__free(&encoder->metrics);
	task_packets__free(&encoder->tasks);
	free(encoder);
}

static inline int add_to_bundle(struct encoder *encoder, const struct event *event,
				uint32_t named_tid)
{
	struct written_thread *thread = task_packets__find(&encoder->tasks, named_tid);
	int size;

	if (!thread)
		thread = &encoder->nobody;
	size = bundle_encoder__add(encoder->bundles, event, thread->name, &thread->memo);
	encoder->bundle_size += (size_t)MAX(size, 0);
	return MIN(size, 0);
}

static int add_slice(struct encoder *encoder, const struct event *event)
{
	struct written_thread *thread = task_packets__find(&encoder->tasks, event->tid);
	int error = 0;

	/* A damaged trace may have lost the chunk that named it. */
	if (!thread) {
		struct thread_info unnamed = { .pid = event->tid, .kernel_tid = event->tid };

		error = task_packets__thread(
			&encoder->tasks,
			&(struct event){ .ts = event->ts, .tid = event->tid, .thread = &unnamed },
			&encoder->packets);
		thread = task_packets__find(&encoder->tasks, event->tid);
	}
	if (!error && !thread->has_track)
		error = task_packets__add_track(&encoder->tasks, event->tid, &encoder->packets);
	return error ? error
		     : slice_encoder__add(&encoder->slices, event, thread->track,
					  &encoder->packets);
}

static int add_off_thread(struct encoder *encoder, const struct event *event)
{
	uint64_t track;
	int error = lane_tracks__track(&encoder->described_tracks, &encoder->tasks, event,
				       encoder->suffix, &track, &encoder->packets);

	if (error)
		return error;
	return event->kind == EVENT_COUNTER
		       ? lane_tracks__counter(event, track, &encoder->packets)
		       : slice_encoder__add(&encoder->slices, event, track, &encoder->packets);
}

static int add_event(struct encoder *encoder, const struct event *event)
{
	struct buffer *out = &encoder->packets;
	int error;

	switch ((enum event_kind)event->kind) {
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		return event->slice.lane ? add_off_thread(encoder, event)
					 : add_slice(encoder, event);
	case EVENT_COUNTER:
		return add_off_thread(encoder, event);
	case EVENT_SAMPLE:
		return sample_encoder__add(event->sample->blocked ? &encoder->blocked_samples
								  : &encoder->running_samples,
					   event, out);
	case EVENT_METRICS:
		return metric_tracks__add(&encoder->metrics, event, encoder->suffix, out);
	case EVENT_SWITCH:
		return add_to_bundle(encoder, event, event->switched.next_tid);
	case EVENT_WAKING:
		return add_to_bundle(encoder, event, event->tid);
	case EVENT_FORK:
		/* A new task has its creator's name. */
		return add_to_bundle(encoder, event, event->fork.creator_tid);
	case EVENT_IRQ_BEGIN:
	case EVENT_IRQ_END:
	case EVENT_CPU_FREQUENCY:
		return add_to_bundle(encoder, event, 0);
	case EVENT_THREAD_END:
		error = add_to_bundle(encoder, event, event->tid);
		task_packets__forget(&encoder->tasks, event->tid);
		return error;
	case EVENT_PROCESS:
		return task_packets__process(&encoder->tasks, event, out);
	case EVENT_THREAD:
		return task_packets__thread(&encoder->tasks, event, out);
	case EVENT_THREAD_STATE:
		return task_packets__state(&encoder->tasks, event, out);
	case EVENT_GAP_BEGIN:
		error = add_to_bundle(encoder, event, 0);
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

int encoder__add(struct encoder *encoder, const struct event *event, size_t *size)
{
	int error = add_event(encoder, event);

	*size = encoder->packets.size + encoder->bundle_size;
	return error;
}

int encoder__flush(struct encoder *encoder, struct buffer **packets)
{
	int error = bundle_encoder__flush(encoder->bundles, &encoder->packets);

	encoder->bundle_size = 0;
	slice_encoder__restart(&encoder->slices);
	sample_encoder__restart(&encoder->running_samples);
	sample_encoder__restart(&encoder->blocked_samples);
	*packets = encoder->host ? &encoder->stamped : &encoder->packets;
	if (!error && encoder->host) {
		error = schema__append_for_host(&encoder->stamped, &encoder->packets,
						encoder->host);
		encoder->packets.size = 0;
	}
	return error;
}

void encoder__rest(struct encoder *encoder)
{
	buffer__free(&encoder->packets);
	buffer__free(&encoder->stamped);
	slice_encoder__free(&encoder->slices);
	bundle_encoder__rest(encoder->bundles);
}
