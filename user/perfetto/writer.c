#include "perfetto/writer.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "perfetto/file_writer.h"
#include "perfetto/header_packets.h"
#include "perfetto/lane_tracks.h"
#include "perfetto/metric_tracks.h"
#include "perfetto/sample_encoder.h"
#include "perfetto/slice_encoder.h"
#include "perfetto/status_packets.h"
#include "perfetto/task_packets.h"

/* With the time that an event waits in its ring, this keeps it within a second of the file. */
#define MAX_CHUNK_AGE_NS (400 * NS_PER_MS)

struct trace_writer {
	struct file_writer *file;
	struct buffer packets;
	struct slice_encoder slices;
	struct bundle_encoder *bundles;
	struct sample_encoder running_samples, blocked_samples;
	struct idmap described_tracks;
	struct metric_tracks metrics;
	struct task_packets tasks;
	struct written_thread nobody;
	size_t bundle_size;
	uint64_t watermark;
	uint64_t last_sent_at;
};

int trace_writer__create(int fd, const char *name, const struct trace_header *header,
			 struct compression compression, struct trace_writer **created)
{
	CLEANUP(buffer__free) struct buffer start = { 0 };
	struct trace_writer *writer = calloc(1, sizeof(*writer));
	int error;

	if (!writer)
		return log__out_of_memory();
	snprintf(writer->nobody.name, sizeof(writer->nobody.name), "swapper");
	writer->slices.last_ts = header->start_ns;
	writer->bundles = bundle_encoder__create();
	error = writer->bundles ? header_packets__encode(header, compression, &start)
				: log__out_of_memory();
	if (!error)
		error = file_writer__create(fd, name, compression, &start, &writer->file);
	if (error) {
		trace_writer__destroy(writer);
		return error;
	}
	*created = writer;
	return 0;
}

void trace_writer__destroy(struct trace_writer *writer)
{
	if (!writer)
		return;
	file_writer__destroy(writer->file);
	buffer__free(&writer->packets);
	slice_encoder__free(&writer->slices);
	bundle_encoder__destroy(writer->bundles);
	sample_encoder__restart(&writer->running_samples);
	sample_encoder__restart(&writer->blocked_samples);
	idmap__clear(&writer->described_tracks, NULL);
	metric_tracks__free(&writer->metrics);
	task_packets__free(&writer->tasks);
	free(writer);
}

static int send_chunk(struct trace_writer *writer)
{
	int error = bundle_encoder__flush(writer->bundles, &writer->packets);

	writer->bundle_size = 0;
	if (error || !writer->packets.size)
		return error ? error : file_writer__error(writer->file);
	slice_encoder__restart(&writer->slices);
	sample_encoder__restart(&writer->running_samples);
	sample_encoder__restart(&writer->blocked_samples);
	writer->last_sent_at = clock__now(CLOCK_MONOTONIC);
	return file_writer__submit(writer->file, &writer->packets, writer->watermark);
}

int trace_writer__flush(struct trace_writer *writer)
{
	int error = send_chunk(writer);

	return error ? error : file_writer__drain(writer->file);
}

static int add_to_bundle(struct trace_writer *writer, const struct event *event, uint32_t named_tid)
{
	struct written_thread *thread = task_packets__find(&writer->tasks, named_tid);
	int error;

	if (!thread)
		thread = &writer->nobody;
	error = bundle_encoder__add(writer->bundles, event, thread->name, &thread->memo);
	writer->bundle_size = bundle_encoder__size(writer->bundles);
	return error;
}

static int add_slice(struct trace_writer *writer, const struct event *event)
{
	struct written_thread *thread = task_packets__find(&writer->tasks, event->tid);
	int error = 0;

	if (!thread)
		return log__fail(EINVAL, "a slice names the unknown thread %u", event->tid);
	if (!thread->has_track)
		error = task_packets__add_track(&writer->tasks, event->tid, &writer->packets);
	return error ? error
		     : slice_encoder__add(&writer->slices, event, thread->track, &writer->packets);
}

static int add_off_thread(struct trace_writer *writer, const struct event *event)
{
	uint64_t track;
	int error = lane_tracks__track(&writer->described_tracks, &writer->tasks, event, &track,
				       &writer->packets);

	if (error)
		return error;
	return event->kind == EVENT_COUNTER
		       ? lane_tracks__counter(event, track, &writer->packets)
		       : slice_encoder__add(&writer->slices, event, track, &writer->packets);
}

static int add_event(struct trace_writer *writer, const struct event *event)
{
	struct buffer *out = &writer->packets;
	int error;

	switch ((enum event_kind)event->kind) {
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
		return event->slice.lane ? add_off_thread(writer, event) : add_slice(writer, event);
	case EVENT_COUNTER:
		return add_off_thread(writer, event);
	case EVENT_SAMPLE:
		return sample_encoder__add(event->sample->blocked ? &writer->blocked_samples
								  : &writer->running_samples,
					   event, out);
	case EVENT_METRICS:
		return metric_tracks__add(&writer->metrics, event, out);
	case EVENT_SWITCH:
		return add_to_bundle(writer, event, event->switched.next_tid);
	case EVENT_WAKING:
		return add_to_bundle(writer, event, event->tid);
	case EVENT_FORK:
		/* A new task has its creator's name. */
		return add_to_bundle(writer, event, event->fork.creator_tid);
	case EVENT_IRQ_BEGIN:
	case EVENT_IRQ_END:
	case EVENT_CPU_FREQUENCY:
		return add_to_bundle(writer, event, 0);
	case EVENT_THREAD_END:
		error = add_to_bundle(writer, event, event->tid);
		task_packets__forget(&writer->tasks, event->tid);
		return error;
	case EVENT_PROCESS:
		return task_packets__process(&writer->tasks, event, out);
	case EVENT_THREAD:
		return task_packets__thread(&writer->tasks, event, out);
	case EVENT_THREAD_STATE:
		return task_packets__state(&writer->tasks, event, out);
	case EVENT_GAP_BEGIN:
		error = add_to_bundle(writer, event, 0);
		return error ? error : status_packets__gap(event, out);
	case EVENT_GAP_END:
		return status_packets__gap(event, out);
	case EVENT_CLOCKS:
		return status_packets__clocks(event, out);
	case EVENT_WATERMARK:
		writer->watermark = event->ts;
		if (clock__now(CLOCK_MONOTONIC) - writer->last_sent_at < MAX_CHUNK_AGE_NS)
			return file_writer__error(writer->file);
		return send_chunk(writer);
	case EVENT_END:
		writer->watermark = event->ts;
		error = status_packets__end(event, out);
		return error ? error : trace_writer__flush(writer);
	}
	return 0;
}

static int consume(void *context, const struct event *event)
{
	struct trace_writer *writer = context;
	int error = add_event(writer, event);

	if (!error && writer->packets.size + writer->bundle_size >= CHUNK_TARGET_BYTES)
		return send_chunk(writer);
	return error;
}

struct sink trace_writer__sink(struct trace_writer *writer)
{
	return (struct sink){ consume, writer };
}

uint64_t trace_writer__size(struct trace_writer *writer)
{
	return file_writer__size(writer->file);
}

uint64_t trace_writer__plain_size(struct trace_writer *writer)
{
	return file_writer__plain_size(writer->file);
}
