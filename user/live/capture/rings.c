#include "live/capture/rings.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"
#include "base/util.h"
#include "live/capture/interleaver.h"

#define DEFAULT_RING_BYTES (16 * MIB)
#define SMALLEST_DEFAULT_RING_BYTES (512 * KIB)
#define DEFAULT_TOTAL_BYTES (256 * MIB)
#define MAX_SETUP_THREADS 128

struct setup_job {
	pthread_t thread;
	struct ring *rings;
	int map_fd;
	uint32_t first, step, count;
	int error;
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

uint64_t rings__choose_size(uint64_t bytes, uint32_t cpu_count)
{
	uint64_t size = bytes ? page_size() : DEFAULT_RING_BYTES;

	while (size < bytes)
		size *= 2;
	while (!bytes && size * cpu_count > DEFAULT_TOTAL_BYTES &&
	       size > SMALLEST_DEFAULT_RING_BYTES)
		size /= 2;
	return size;
}

static int set_up_ring(struct ring *ring, int map_fd, uint32_t cpu)
{
	size_t page = page_size();
	void *mapped;

	ring->fd =
		bpf_map_create(BPF_MAP_TYPE_RINGBUF, "weft_ring", 0, 0, (uint32_t)ring->size, NULL);
	if (ring->fd < 0)
		return -errno;
	mapped = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (mapped == MAP_FAILED)
		return -errno;
	ring->consumer = mapped;
	mapped = mmap(NULL, page + 2 * ring->size, PROT_READ, MAP_SHARED, ring->fd, (off_t)page);
	if (mapped == MAP_FAILED)
		return -errno;
	ring->producer = mapped;
	ring->data = (const uint8_t *)mapped + page;
	return bpf_map_update_elem(map_fd, &cpu, &ring->fd, BPF_ANY);
}

static void *run_setup(void *argument)
{
	struct setup_job *job = argument;

	for (uint32_t cpu = job->first; cpu < job->count && !job->error; cpu += job->step)
		job->error = set_up_ring(&job->rings[cpu], job->map_fd, cpu);
	return NULL;
}

/* Each update of a map of maps waits for an RCU grace period. Updates made at once share one. */
static int set_up_all(struct ring *rings, int map_fd, uint32_t count)
{
	struct setup_job jobs[MAX_SETUP_THREADS];
	uint32_t job_count = MIN(count, MAX_SETUP_THREADS), started = 0;
	int error = 0, job_error = 0;

	while (started < job_count && !error) {
		jobs[started] = (struct setup_job){ .rings = rings,
						    .map_fd = map_fd,
						    .first = started,
						    .step = job_count,
						    .count = count };
		error = thread__start("weft-rings", run_setup, &jobs[started],
				      &jobs[started].thread);
		if (!error)
			started++;
	}
	for (uint32_t i = 0; i < started; i++) {
		pthread_join(jobs[i].thread, NULL);
		job_error = job_error ? job_error : jobs[i].error;
	}
	if (!error && job_error)
		return log__fail(
			-job_error,
			"cannot make %u ring buffers of %s (%s); try a smaller --buffer-size",
			count, units__size(rings->size).text, strerror(-job_error));
	return error;
}

int rings__create(int map_fd, uint32_t count, uint64_t size, struct ring **created)
{
	struct ring *rings = calloc(count, sizeof(*rings));
	int error;

	if (!rings)
		return log__out_of_memory();
	for (uint32_t i = 0; i < count; i++)
		rings[i] = (struct ring){ .fd = -1, .size = size };
	error = set_up_all(rings, map_fd, count);
	if (error) {
		rings__destroy(rings, count);
		return error;
	}
	*created = rings;
	return 0;
}

void rings__destroy(struct ring *rings, uint32_t count)
{
	for (uint32_t i = 0; rings && i < count; i++) {
		if (rings[i].consumer)
			munmap(rings[i].consumer, page_size());
		if (rings[i].producer)
			munmap((void *)rings[i].producer, page_size() + 2 * rings[i].size);
		close_fd(&rings[i].fd);
	}
	free(rings);
}

/* The programs never discard a record, so a header is either busy or just a size. */
struct ring_span ring__peek(const struct ring *ring, size_t max_size)
{
	uint64_t start = *ring->consumer;
	/*
	 * Pairs with the release store of producer_pos in the kernel's __bpf_ringbuf_reserve(), so
	 * every header below that position is written, with its busy bit at first.
	 */
	size_t written = __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE) - start;
	struct ring_span span = { .frames = ring->data + (start & (ring->size - 1)) };

	while (span.size < MIN(written, max_size)) {
		const uint8_t *frame = span.frames + span.size;
		/*
		 * Pairs with the xchg in the kernel's bpf_ringbuf_commit() that clears the busy
		 * bit, so a header without the bit has its whole record.
		 */
		uint32_t size = __atomic_load_n((const uint32_t *)frame, __ATOMIC_ACQUIRE);
		const struct record *record = (const void *)(frame + FRAME_HEADER_SIZE);

		if (size & BPF_RINGBUF_BUSY_BIT)
			break;
		span.newest_ts = MAX(span.newest_ts, record->ts);
		span.size += FRAME_SIZE(size);
	}
	span.is_all = span.size == written;
	return span;
}

void ring__release(struct ring *ring, size_t size)
{
	/*
	 * Pairs with the acquire load of consumer_pos in the kernel's __bpf_ringbuf_reserve(), so
	 * no record is overwritten before it has been copied out.
	 */
	__atomic_store_n(ring->consumer, *ring->consumer + size, __ATOMIC_RELEASE);
}
