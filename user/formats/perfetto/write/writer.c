#include "formats/perfetto/write/writer.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "formats/perfetto/header_packets.h"
#include "formats/perfetto/write/encoder.h"
#include "formats/perfetto/write/file_writer.h"

/* With the time that an event waits in its ring, this keeps it within a second of the file. */
#define MAX_CHUNK_AGE_NS (400 * NS_PER_MS)
/* Every packet of a later host grows by its machine's id. */
#define MERGED_CHUNK_TARGET_BYTES (CHUNK_TARGET_BYTES * 2 / 3)
/* All hosts' next chunks together. A reader has about twice as much waiting, decoded. */
#define MAX_PENDING_BYTES (8 * MIB)
#define MAX_HOSTS_THAT_KEEP_BUFFERS 16

struct trace_writer {
	struct file_writer *file;
	const struct state *state;
	uint64_t watermark, sent_watermark;
	uint64_t last_sent_at;
	size_t chunk_target;
	size_t host_count;
	struct pending_host {
		struct encoder *encoder;
		const struct draft *draft;
	} hosts[];
};

int trace_writer__create(int fd, const char *name, const struct trace_header *headers,
			 struct compression compression, struct state *state,
			 struct trace_writer **created)
{
	size_t count = MAX(headers->host_count, 1);
	CLEANUP(buffer__free) struct buffer start = { 0 };
	struct trace_writer *writer = calloc(1, sizeof(*writer) + count * sizeof(writer->hosts[0]));
	struct encoder_slots slots = encoder__claim(state);
	int error = 0;

	if (!writer)
		return log__out_of_memory();
	writer->state = state;
	writer->host_count = count;
	writer->chunk_target = count > 1 ? MERGED_CHUNK_TARGET_BYTES : CHUNK_TARGET_BYTES;
	for (size_t i = 0; i < count && !error; i++) {
		writer->hosts[i].encoder =
			encoder__create(state, &slots, (uint16_t)i,
					count > 1 ? headers[i].host : NULL, &headers[i]);
		if (writer->hosts[i].encoder)
			writer->hosts[i].draft = encoder__draft(writer->hosts[i].encoder);
		else
			error = log__out_of_memory();
	}
	if (!error)
		error = header_packets__encode(headers, compression, &start);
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
	for (size_t i = 0; i < writer->host_count; i++)
		encoder__destroy(writer->hosts[i].encoder);
	free(writer);
}

/* All hosts send at once, or a quiet one would hold the watermark back. Only the last moves it. */
static int send_chunks(struct trace_writer *writer)
{
	size_t end = writer->host_count;
	int error = file_writer__error(writer->file);

	while (end && !draft__size(writer->hosts[end - 1].draft))
		end--;
	for (size_t i = 0; i < end && !error; i++) {
		if (!draft__size(writer->hosts[i].draft))
			continue;
		if (i + 1 == end) {
			writer->sent_watermark = writer->watermark;
			writer->last_sent_at = clock__now(CLOCK_MONOTONIC);
		}
		encoder__take_draft(writer->hosts[i].encoder, file_writer__vacancy(writer->file));
		error = file_writer__submit(
			writer->file, (struct chunk_place){ writer->sent_watermark, (uint16_t)i });
		if (writer->host_count > MAX_HOSTS_THAT_KEEP_BUFFERS)
			encoder__rest(writer->hosts[i].encoder);
	}
	return error;
}

static int send_if_full(struct trace_writer *writer, const struct pending_host *host)
{
	return draft__size(host->draft) >= writer->chunk_target ? send_chunks(writer) : 0;
}

/* Only the end tells which processes outlive the trace, and which metrics never change. */
static int add_last_slices(struct trace_writer *writer, size_t index)
{
	const struct pending_host *host = &writer->hosts[index];
	const struct live_process *process;
	int error = 0;

	TAILQ_FOREACH (process, &writer->state->hosts[index].processes, link) {
		error = encoder__add_open_lifetime(host->encoder, process);
		if (!error)
			error = send_if_full(writer, host);
		if (error)
			return error;
	}
	while (!error && encoder__has_unchanged_metrics(host->encoder)) {
		error = encoder__add_unchanged_metrics(host->encoder);
		if (!error)
			error = send_if_full(writer, host);
	}
	return error;
}

static int add_last_slices_of_all(struct trace_writer *writer)
{
	int error = 0;

	for (size_t i = 0; i < writer->host_count && !error; i++)
		error = add_last_slices(writer, i);
	return error;
}

int trace_writer__flush(struct trace_writer *writer)
{
	int error = add_last_slices_of_all(writer);

	if (!error)
		error = send_chunks(writer);
	return error ? error : file_writer__drain(writer->file);
}

static size_t pending_bytes(const struct trace_writer *writer)
{
	size_t size = 0;

	for (size_t i = 0; i < writer->host_count; i++)
		size += draft__size(writer->hosts[i].draft);
	return size;
}

static int add_open_waits(struct trace_writer *writer, uint64_t end_ns)
{
	const struct live_thread *thread;

	for (size_t i = 0; i < writer->host_count; i++) {
		struct pending_host *host = &writer->hosts[i];

		TAILQ_FOREACH (thread, &writer->state->hosts[i].threads, link) {
			int error = encoder__add_open_wait(host->encoder, thread, end_ns);

			if (!error)
				error = send_if_full(writer, host);
			if (error)
				return error;
		}
	}
	return 0;
}

static NEVER_INLINE int take_watermark(struct trace_writer *writer, uint64_t ts)
{
	writer->watermark = ts;
	if (clock__now(CLOCK_MONOTONIC) - writer->last_sent_at < MAX_CHUNK_AGE_NS &&
	    pending_bytes(writer) < MAX_PENDING_BYTES)
		return file_writer__error(writer->file);
	return send_chunks(writer);
}

static NEVER_INLINE int take_end(struct trace_writer *writer, const struct event *event)
{
	int error = add_open_waits(writer, event->ts);

	if (!error)
		error = add_last_slices_of_all(writer);
	if (!error)
		error = encoder__add(writer->hosts[event->host].encoder, event);
	if (error)
		return error;
	writer->watermark = event->ts;
	return trace_writer__flush(writer);
}

static int consume(void *context, const struct event *event)
{
	struct trace_writer *writer = context;
	const struct pending_host *host = &writer->hosts[event->host];
	int error;

	if (event->kind == EVENT_WATERMARK)
		return take_watermark(writer, event->ts);
	if (event->kind == EVENT_END)
		return take_end(writer, event);
	error = encoder__add(host->encoder, event);
	return !error && draft__size(host->draft) >= writer->chunk_target ? send_chunks(writer)
									  : error;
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

uint64_t trace_writer__expected_size(struct trace_writer *writer)
{
	return file_writer__expected_size(writer->file);
}
