#include "live/capture/interleaver.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/log.h"
#include "base/pipeline.h"
#include "live/capture/streams.h"

#define CPUS_PER_THREAD 8
/* More than it takes to keep up with the one thread that stitches. */
#define MAX_THREADS 4
/* The stitcher has one, and the next is ready. Alone, it keeps to one, which stays in its cache. */
#define WINDOW_COUNT(thread_count) ((thread_count) ? (thread_count) + 2 : 1)

struct inbox {
	struct stretch model; /* the delivering thread's */
	atomic_size_t bytes;
	/* Under the lock. */
	struct stretch_list delivered;
	uint64_t watermark;
};

struct job {
	struct window window;
	struct segment *spent;
	int error;
};

struct interleaver {
	pthread_mutex_t lock;
	pthread_cond_t woken;
	bool is_woken;
	atomic_size_t bytes;
	size_t budget;
	struct streams streams;
	struct pipeline *pipeline;
	uint32_t job_count;
	struct job jobs[WINDOW_COUNT(MAX_THREADS)];
	struct window_keys keys[MAX_THREADS + 1];
	struct inbox inboxes[];
};

static void order_window(void *context, uint32_t place, uint32_t worker)
{
	struct interleaver *interleaver = context;
	struct job *job = &interleaver->jobs[place];

	job->error = window__order(&job->window, &interleaver->keys[worker]);
}

struct interleaver *interleaver__create(uint32_t cpu_count, uint32_t other_count,
					size_t budget_bytes)
{
	uint32_t count = 2 * cpu_count + other_count;
	uint32_t thread_count = pipeline__thread_count(CPUS_PER_THREAD, MAX_THREADS);
	struct interleaver *interleaver =
		calloc(1, sizeof(*interleaver) + count * sizeof(struct inbox));

	if (!interleaver)
		return NULL;
	pthread_mutex_init(&interleaver->lock, NULL);
	pthread_cond_init(&interleaver->woken, NULL);
	interleaver->budget = budget_bytes;
	interleaver->job_count = WINDOW_COUNT(thread_count);
	for (uint32_t i = 0; i < count; i++)
		interleaver->inboxes[i].model.cpu =
			(int16_t)(i < 2 * cpu_count ? i % cpu_count : ~0U);
	interleaver->pipeline = pipeline__create(&(struct pipeline_config){
		.thread_name = "weft-order",
		.thread_count = thread_count,
		.depth = interleaver->job_count,
		.work = order_window,
		.context = interleaver,
	});
	if (!streams__init(&interleaver->streams, count) && interleaver->pipeline)
		return interleaver;
	interleaver__destroy(interleaver);
	return NULL;
}

static void free_spent(struct interleaver *interleaver, struct job *job)
{
	for (struct segment *segment; (segment = job->spent);) {
		job->spent = segment->next_spent;
		interleaver->inboxes[segment->stream].bytes -= segment->size;
		interleaver->bytes -= segment->size;
		free(segment);
	}
}

void interleaver__destroy(struct interleaver *interleaver)
{
	if (!interleaver)
		return;
	pipeline__destroy(interleaver->pipeline);
	for (uint32_t i = 0; i < interleaver->streams.count; i++)
		streams__add(&interleaver->streams, i, &interleaver->inboxes[i].delivered);
	streams__free(&interleaver->streams);
	for (size_t i = 0; i < ARRAY_SIZE(interleaver->jobs); i++) {
		free_spent(interleaver, &interleaver->jobs[i]);
		window__free(&interleaver->jobs[i].window);
	}
	for (size_t i = 0; i < ARRAY_SIZE(interleaver->keys); i++)
		window_keys__free(&interleaver->keys[i]);
	free(interleaver);
}

int interleaver__frame(struct buffer *frames, const void *record, size_t size)
{
	uint8_t *frame = buffer__extend(frames, FRAME_SIZE(size));
	uint32_t stored_size = (uint32_t)size;

	if (!frame)
		return log__out_of_memory();
	memset(frame, 0, FRAME_SIZE(size));
	memcpy(frame, &stored_size, sizeof(stored_size));
	memcpy(frame + FRAME_HEADER_SIZE, record, size);
	return 0;
}

bool interleaver__has_room(struct interleaver *interleaver, uint32_t stream)
{
	return interleaver->bytes < interleaver->budget / 2 ||
	       interleaver->inboxes[stream].bytes <=
		       interleaver->budget / interleaver->streams.count;
}

static int deliver(struct interleaver *interleaver, uint32_t index, const uint8_t *records,
		   size_t size, bool has_slots, uint64_t watermark)
{
	struct inbox *inbox = &interleaver->inboxes[index];
	struct stretch_list added = { 0 };
	size_t copied = 0;

	inbox->model.has_slots = has_slots;
	while (copied < size) {
		struct segment *segment =
			segment__create(records + copied, size - copied, &inbox->model, &added);

		if (!segment)
			break;
		segment->stream = index;
		copied += segment->size;
		inbox->bytes += segment->size;
		interleaver->bytes += segment->size;
	}
	pthread_mutex_lock(&interleaver->lock);
	stretch_list__move(&added, &inbox->delivered);
	if (copied == size)
		inbox->watermark = MAX(inbox->watermark, watermark);
	pthread_mutex_unlock(&interleaver->lock);
	return copied == size ? 0 : log__out_of_memory();
}

int interleaver__deliver(struct interleaver *interleaver, uint32_t stream, const void *frames,
			 size_t size, uint64_t watermark)
{
	return deliver(interleaver, stream, frames, size, false, watermark);
}

int interleaver__deliver_slots(struct interleaver *interleaver, uint32_t stream,
			       const union slot *slots, size_t count, uint64_t watermark)
{
	return deliver(interleaver, stream, (const uint8_t *)slots, count * sizeof(*slots), true,
		       watermark);
}

void interleaver__wake(struct interleaver *interleaver)
{
	pthread_mutex_lock(&interleaver->lock);
	interleaver->is_woken = true;
	pthread_mutex_unlock(&interleaver->lock);
	pthread_cond_signal(&interleaver->woken);
}

uint64_t interleaver__wait(struct interleaver *interleaver)
{
	uint64_t complete = UINT64_MAX;

	pthread_mutex_lock(&interleaver->lock);
	while (!interleaver->is_woken)
		pthread_cond_wait(&interleaver->woken, &interleaver->lock);
	interleaver->is_woken = false;
	for (uint32_t i = 0; i < interleaver->streams.count; i++)
		complete = MIN(complete, interleaver->inboxes[i].watermark);
	pthread_mutex_unlock(&interleaver->lock);
	return complete;
}

static void take_deliveries(struct interleaver *interleaver)
{
	pthread_mutex_lock(&interleaver->lock);
	for (uint32_t i = 0; i < interleaver->streams.count; i++)
		streams__add(&interleaver->streams, i, &interleaver->inboxes[i].delivered);
	pthread_mutex_unlock(&interleaver->lock);
	streams__rank(&interleaver->streams);
}

static int submit_windows(struct interleaver *interleaver, uint64_t until)
{
	while (pipeline__length(interleaver->pipeline) < interleaver->job_count) {
		struct job *job = &interleaver->jobs[pipeline__vacancy(interleaver->pipeline)];
		int result = streams__cut(&interleaver->streams, until, &job->window, &job->spent);

		if (result <= 0)
			return result ? log__out_of_memory() : 0;
		pipeline__submit(interleaver->pipeline);
	}
	return 0;
}

int interleaver__run(struct interleaver *interleaver, uint64_t until, interleaver_consumer *consume,
		     void *context)
{
	take_deliveries(interleaver);
	for (;;) {
		int error = submit_windows(interleaver, until);
		struct job *job;

		if (error || !pipeline__length(interleaver->pipeline))
			return error;
		job = &interleaver->jobs[pipeline__take(interleaver->pipeline)];
		error = job->error ? log__out_of_memory()
				   : consume(context, job->window.records.items,
					     job->window.records.count, job->window.until);
		if (error)
			return error;
		free_spent(interleaver, job);
		pipeline__release(interleaver->pipeline);
	}
}
