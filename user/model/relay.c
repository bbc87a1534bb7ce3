#include "model/relay.h"

#include <stdatomic.h>
#include <string.h>

#include "base/log.h"
#include "base/pipeline.h"
#include "model/clone.h"
#include "model/foresight.h"

/* With fewer, the collector's threads would only take turns. */
#define CPUS_FOR_THREAD 8
#define BATCH_EVENTS 2048
#define BATCH_PAYLOAD_BYTES (160 * KIB)
#define BATCHES 8

struct batch {
	size_t count;
	/* It grows only while it is empty, since the events point into it. */
	struct buffer payloads;
	struct event events[BATCH_EVENTS];
};

struct relay {
	struct pipeline *pipeline;
	struct batch *filling;
	atomic_int error;
	const struct state *state;
	struct sink sink;
	struct batch batches[BATCHES];
};

static void pass_on(void *context, uint32_t place, uint32_t worker)
{
	struct relay *relay = context;
	const struct batch *batch = &relay->batches[place];
	const struct sink sink = relay->sink;
	int error = relay->error;

	(void)worker;
	for (size_t at = 0; at < batch->count && !error; at += FORESEEN_EVENTS) {
		size_t end = MIN(at + FORESEEN_EVENTS, batch->count);

		state__foresee(relay->state, batch->events + at, end - at);
		for (size_t i = at; i < end && !error; i++)
			error = sink__put(&sink, &batch->events[i]);
	}
	relay->error = error;
}

static void empty_batch(void *context, uint32_t place)
{
	struct batch *batch = &((struct relay *)context)->batches[place];

	batch->count = batch->payloads.size = 0;
}

struct relay *relay__create(const struct state *state, struct sink sink)
{
	struct relay *relay = calloc(1, sizeof(*relay));

	if (!relay)
		return NULL;
	relay->state = state;
	relay->sink = sink;
	relay->filling = relay->batches;
	relay->pipeline = pipeline__create(&(struct pipeline_config){
		.thread_name = "weft-follow",
		.thread_count = pipeline__thread_count(CPUS_FOR_THREAD, 1),
		.depth = BATCHES,
		.work = pass_on,
		.finish = empty_batch,
		.context = relay,
	});
	if (relay->pipeline)
		return relay;
	free(relay);
	return NULL;
}

void relay__destroy(struct relay *relay)
{
	if (!relay)
		return;
	pipeline__destroy(relay->pipeline);
	for (size_t i = 0; i < BATCHES; i++)
		buffer__free(&relay->batches[i].payloads);
	free(relay);
}

static int send_batch(struct relay *relay)
{
	if (relay->filling->count) {
		pipeline__submit(relay->pipeline);
		relay->filling = &relay->batches[pipeline__vacancy(relay->pipeline)];
	}
	return relay->error;
}

static const struct resource **resource_of(struct event *event)
{
	return event->kind == EVENT_SWITCH ? &event->switched.prev.resource
					   : &event->waking.resource;
}

static NEVER_INLINE int add_any(struct relay *relay, const struct event *event)
{
	size_t size = event__payload_size(event);
	struct batch *batch = relay->filling;
	struct event *copy;

	if (batch->count == BATCH_EVENTS ||
	    batch->payloads.capacity - batch->payloads.size <= size) {
		int error = send_batch(relay);

		if (error)
			return error;
		batch = relay->filling;
		if (!buffer__reserve(&batch->payloads, MAX(size, BATCH_PAYLOAD_BYTES)))
			return log__out_of_memory();
	}
	copy = &batch->events[batch->count++];
	*copy = *event;
	event__copy_payload(copy, buffer__extend(&batch->payloads, size));
	return 0;
}

/*
 * The hot events are copied field by field. They have just been written so, and a wider load, which
 * the compiler would make of any but volatile ones, waits for those stores to reach the cache.
 */
static inline void copy_head(struct event *copy, const volatile struct event *event)
{
	copy->ts = event->ts;
	copy->kind = event->kind;
	copy->cpu = event->cpu;
	copy->tid = event->tid;
	copy->host = 0;
}

/* NULL if there is no room. */
static inline void *keep(struct buffer *payloads, const void *data, size_t size)
{
	size_t room = (size + 7) / 8 * 8;

	if (payloads->capacity - payloads->size < room)
		return NULL;
	payloads->size += room;
	return memcpy(payloads->data + payloads->size - room, data, size);
}

/* The next two return false if the batch has no room. */
static inline bool copy_slice(struct event *copy, const volatile struct event *event,
			      struct buffer *payloads)
{
	const volatile struct arg *args = event->slice.args;
	uint8_t count = event->slice.arg_count;
	struct arg *copies;

	if (payloads->capacity - payloads->size < MAX_ARGS * sizeof(*args))
		return false;
	copies = (struct arg *)(payloads->data + payloads->size);
	prefetch_for_append(copies);
	payloads->size += count * sizeof(*args);
	for (uint8_t i = 0; i < count; i++) {
		enum arg_type type = args[i].type;

		copies[i] = (struct arg){ args[i].key, type, .number = args[i].number };
		if (type != ARG_TEXT)
			continue;
		copies[i].text = keep(payloads, args[i].text, strlen(args[i].text) + 1);
		if (!copies[i].text)
			return false;
	}
	copy_head(copy, event);
	copy->slice.cut_ns = event->slice.cut_ns;
	copy->slice.args = copies;
	copy->slice.flow = event->slice.flow;
	copy->slice.lane = event->slice.lane;
	copy->slice.arg_count = count;
	copy->slice.kind = event->slice.kind;
	return true;
}

static inline bool copy_sched(struct event *copy, const struct event *event,
			      struct buffer *payloads)
{
	const struct resource **resource;

	*copy = *event;
	resource = resource_of(copy);
	if (!*resource)
		return true;
	*resource = keep(payloads, *resource, resource__size(*resource));
	return *resource;
}

static int consume(void *context, const struct event *event)
{
	struct relay *relay = context;
	struct batch *batch = relay->filling;
	struct event *copy = &batch->events[batch->count];

	if (batch->count == BATCH_EVENTS)
		return add_any(relay, event);
	prefetch_for_append(copy);
	if (event__is_slice(event)
		    ? !copy_slice(copy, event, &batch->payloads)
		    : !event__is_sched(event) || !copy_sched(copy, event, &batch->payloads))
		return add_any(relay, event);
	batch->count++;
	return 0;
}

struct sink relay__sink(struct relay *relay)
{
	return (struct sink){ consume, relay };
}

int relay__drain(struct relay *relay)
{
	send_batch(relay);
	pipeline__drain(relay->pipeline);
	return relay->error;
}
