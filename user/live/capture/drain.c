#include "live/capture/drain.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "live/capture/kernel_clock.h"

#define CPUS_PER_THREAD 4
#define MAX_THREADS 16
/* Under malloc's threshold for mapping fresh pages, even with the largest record on the end. */
#define SEGMENT_BYTES (96 * KIB)
#define IDLE_PERIOD_MS 100
#define BUSY_PERIOD_MS 1
/* A program reads the clock a moment before its record shows in the ring. */
#define WATERMARK_LAG_NS (200 * NS_PER_US)
#define NUDGE_AFTER_NS (2 * NS_PER_MS)

struct drain_thread {
	struct drain *drain;
	pthread_t thread;
	bool running;
	int epoll_fd, nudge_fd;
	uint32_t first_cpu, end_cpu;
	atomic_uint_fast64_t last_round;
};

struct drain {
	struct drain_config config;
	atomic_bool hurrying, stopping;
	atomic_int error;
	uint32_t thread_count;
	struct drain_thread threads[MAX_THREADS];
};

/* The kernel reports a gap only with the next record that fits, and a quiet CPU sends none. */
static int deliver_open_gap(struct interleaver *interleaver, uint32_t cpu, uint64_t gap_start,
			    uint64_t now)
{
	struct {
		uint32_t size, padding;
		struct record record;
	} frame = { sizeof(frame.record), 0, { .type = RECORD_GAP_BEGIN, .ts = gap_start } };

	return interleaver__deliver(interleaver, cpu, &frame, sizeof(frame), MAX(now, gap_start));
}

/*
 * Returns 1 if records are left in the ring. The ring's positions are loaded in ring__peek() and
 * stored in ring__release() of rings.c, which name the kernel's side of each.
 */
static int drain_ring(const struct drain_config *config, uint32_t cpu, uint64_t now)
{
	struct ring *ring = &config->rings[cpu];
	/*
	 * Pairs with the store in count_loss() of bpf/ring.h. It is read before the ring, so that
	 * the records from before the gap are delivered first.
	 */
	uint64_t gap_start = config->cpu_states[cpu].gap_start;
	struct ring_span span = { 0 };

	for (size_t moved = 0; !span.is_all; moved += span.size) {
		uint64_t watermark;
		int error;

		span = ring__peek(ring, SEGMENT_BYTES);
		if (!span.is_all && !span.size)
			return 1;
		if (span.size &&
		    (moved >= ring->size || !interleaver__has_room(config->interleaver, cpu)))
			return 1;
		watermark = span.newest_ts;
		if (span.is_all && !gap_start)
			watermark = MAX(watermark, now);
		error = interleaver__deliver(config->interleaver, cpu, span.frames, span.size,
					     watermark);
		if (error)
			return error;
		ring__release(ring, span.size);
	}
	if (!gap_start)
		return 0;
	/*
	 * Pairs with the clearing in report_gap() of bpf/ring.bpf.c, which comes after that has put
	 * the gap's begin in the ring. So if it has changed, the next round delivers that record.
	 */
	if (config->cpu_states[cpu].gap_start != gap_start)
		return 1;
	return deliver_open_gap(config->interleaver, cpu, gap_start, now);
}

/* Returns 1 if slots are left. It takes only its share, so that other CPUs get a turn. */
static int drain_slots(const struct drain_config *config, uint32_t cpu, uint64_t now)
{
	volatile struct cpu_state *cpu_state = &config->cpu_states[cpu];
	/*
	 * Pairs with the barrier and the store of slot_head in slots_send() of bpf/slots.h, so
	 * every slot below the head holds a whole record.
	 */
	uint32_t head = __atomic_load_n(&cpu_state->slot_head, __ATOMIC_ACQUIRE);
	uint32_t tail = cpu_state->slot_tail;
	uint32_t stream = config->cpu_count + cpu;
	/* The interleaver waits for every CPU, so one CPU may not fill the whole backlog. */
	size_t share = BACKLOG_BYTES / 2 / config->cpu_count / sizeof(union slot);
	size_t segment = MIN(SEGMENT_BYTES / sizeof(union slot), share / 2);

	while (tail != head) {
		uint32_t at = tail & (config->slot_count - 1);
		size_t in_a_row = MIN(head - tail, config->slot_count - at);
		size_t count = MIN(in_a_row, MIN(segment, share));
		const union slot *slots = config->slots + (size_t)cpu * config->slot_count + at;
		int error;

		if (!share || !interleaver__has_room(config->interleaver, stream))
			return 1;
		error = interleaver__deliver_slots(config->interleaver, stream, slots, count,
						   slots[count - 1].head.ts);
		if (error)
			return error;
		share -= count;
		tail += (uint32_t)count;
		/*
		 * Pairs with the load of slot_tail in has_free_slot() of bpf/slots.h, so no slot is
		 * overwritten before it has been copied out.
		 */
		__atomic_store_n(&cpu_state->slot_tail, tail, __ATOMIC_RELEASE);
	}
	return interleaver__deliver_slots(config->interleaver, stream, NULL, 0, now);
}

/* The interleaver can go only as far as the slowest thread has drained. */
static void nudge_threads(struct drain *drain, uint64_t drained_before)
{
	for (uint32_t i = 0; i < drain->thread_count; i++)
		if (drain->threads[i].last_round < drained_before)
			eventfd_write(drain->threads[i].nudge_fd, 1);
}

static void *run(void *argument)
{
	struct drain_thread *self = argument;
	struct drain *drain = self->drain;
	bool ring_called = false;

	while (!drain->stopping) {
		uint64_t now = kernel_clock__now(drain->config.clock_offset_ns);
		struct epoll_event events[CPUS_PER_THREAD];
		bool behind = false;
		int count;

		self->last_round = now;
		if (ring_called)
			nudge_threads(drain, now - NUDGE_AFTER_NS);
		for (uint32_t cpu = self->first_cpu; cpu < self->end_cpu; cpu++) {
			int result = drain_ring(&drain->config, cpu, now - WATERMARK_LAG_NS);

			behind |= result == 1;
			if (result >= 0)
				result = drain_slots(&drain->config, cpu, now - WATERMARK_LAG_NS);
			behind |= result == 1;
			if (result < 0)
				drain->error = result;
		}
		interleaver__wake(drain->config.interleaver);
		if (drain->error)
			break;
		count = epoll_wait(self->epoll_fd, events, ARRAY_SIZE(events),
				   behind || drain->hurrying ? BUSY_PERIOD_MS : IDLE_PERIOD_MS);
		ring_called = behind;
		for (int i = 0; i < count; i++)
			ring_called |= events[i].data.fd != self->nudge_fd;
	}
	return NULL;
}

/* Edge-triggered: a ring that merely holds records is no reason to wake. */
static int watch(int epoll_fd, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.fd = fd };

	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

static int prepare_thread(struct drain *drain, uint32_t index)
{
	struct drain_thread *thread = &drain->threads[index];
	int failed;

	thread->drain = drain;
	thread->first_cpu = index * drain->config.cpu_count / drain->thread_count;
	thread->end_cpu = (index + 1) * drain->config.cpu_count / drain->thread_count;
	thread->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	thread->nudge_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	failed = watch(thread->epoll_fd, thread->nudge_fd);
	for (uint32_t cpu = thread->first_cpu; cpu < thread->end_cpu && !failed; cpu++)
		failed = watch(thread->epoll_fd, drain->config.rings[cpu].fd);
	return failed ? log__errno("cannot watch the ring buffers") : 0;
}

static uint32_t count_threads(const struct drain_config *config)
{
	uint32_t count = config->thread_count;

	if (!count)
		count = MAX(config->cpu_count / CPUS_PER_THREAD, 1);
	return MIN(count, MAX_THREADS);
}

int drain__start(const struct drain_config *config, struct drain **started)
{
	struct drain *drain = calloc(1, sizeof(*drain));
	int error = 0;

	if (!drain)
		return log__out_of_memory();
	drain->config = *config;
	drain->thread_count = count_threads(config);
	for (uint32_t i = 0; i < drain->thread_count; i++)
		drain->threads[i].epoll_fd = drain->threads[i].nudge_fd = -1;
	for (uint32_t i = 0; i < drain->thread_count && !error; i++)
		error = prepare_thread(drain, i);
	for (uint32_t i = 0; i < drain->thread_count && !error; i++) {
		error = thread__start("weft-drain", run, &drain->threads[i],
				      &drain->threads[i].thread);
		drain->threads[i].running = !error;
	}
	if (error) {
		drain__destroy(drain);
		return error;
	}
	*started = drain;
	return 0;
}

void drain__hurry(struct drain *drain)
{
	drain->hurrying = true;
	nudge_threads(drain, UINT64_MAX);
}

int drain__error(const struct drain *drain)
{
	return drain->error;
}

void drain__destroy(struct drain *drain)
{
	if (!drain)
		return;
	drain->stopping = true;
	nudge_threads(drain, UINT64_MAX);
	for (uint32_t i = 0; i < drain->thread_count; i++)
		if (drain->threads[i].running)
			pthread_join(drain->threads[i].thread, NULL);
	for (uint32_t i = 0; i < drain->thread_count; i++) {
		close_fd(&drain->threads[i].epoll_fd);
		close_fd(&drain->threads[i].nudge_fd);
	}
	free(drain);
}
