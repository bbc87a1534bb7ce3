#include "live/capture/meter.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"
#include "live/capture/kernel_clock.h"
#include "live/capture/surveys.h"
#include "live/left_out.h"
#include "live/metrics/node.h"
#include "live/metrics/processes.h"
#include "live/stitch/stitcher.h"

/* Readings at the boundaries of phases are limited to one each 10 ms, after a burst of 50. */
#define BOUNDARY_COST_NS (10 * NS_PER_MS)
#define BOUNDARY_BURST 50

struct meter {
	struct meter_config config;
	struct node_reader node;
	struct process_reader targets;
	uint64_t targets_unread_since; /* or 0 */
	struct ring_buffer *alerts;
	int stop_fd;
	pthread_t thread;
	bool running;
	struct activity activity;
	pthread_mutex_t lock;
	struct watch_list new_list;
	bool has_new_list;
};

static void take_new_list(struct meter *meter)
{
	pthread_mutex_lock(&meter->lock);
	if (meter->has_new_list && process_reader__watch(&meter->targets, &meter->new_list) == 0)
		meter->has_new_list = false;
	pthread_mutex_unlock(&meter->lock);
}

static void read_targets(struct meter *meter, struct metrics metrics,
			 struct metrics_vector *readings)
{
	take_new_list(meter);
	if (!meter->targets.processes.count || !metrics.begin_ns)
		return;
	activity__take(meter->config.activity_board, meter->config.cpu_count, &meter->activity);
	/* What was done during a reading that failed is in the next one. */
	if (meter->targets_unread_since)
		metrics.begin_ns = meter->targets_unread_since;
	if (process_reader__read(&meter->targets, &meter->activity, &metrics)) {
		meter->targets_unread_since = 0;
		vector__append(readings, metrics);
	} else {
		meter->targets_unread_since = metrics.begin_ns;
		left_out__add(OMITTED_READINGS, 1);
	}
}

/* A reading carries its own times, so it needs no watermark and may be interleaved late. */
static void take_reading(struct meter *meter, bool at_boundary)
{
	AUTO_VECTOR struct metrics_vector readings = { 0 };
	CLEANUP(buffer__free) struct buffer frames = { 0 };
	struct metrics interval = { .begin_ns = meter->node.last_ns,
				    .end_ns = clock__now(CLOCK_BOOTTIME) };
	struct record_metrics record = {
		.head = { .type = RECORD_METRICS,
			  .ts = interval.end_ns - (uint64_t)meter->config.clock_offset_ns }
	};

	node_reader__read(&meter->node, interval.end_ns, &readings);
	read_targets(meter, interval, &readings);
	vector__for_each (&readings, reading) {
		record.metrics = *reading;
		record.metrics.at_boundary = at_boundary;
		interleaver__frame(&frames, &record, sizeof(record));
	}
	/* Behind a stalled disk, readings are skipped so as not to pile up. */
	if (!interleaver__has_room(meter->config.interleaver, meter->config.stream)) {
		left_out__add(OMITTED_READINGS, 1);
		return;
	}
	survey__omissions(record.head.ts, &frames);
	interleaver__deliver(meter->config.interleaver, meter->config.stream, frames.data,
			     frames.size, UINT64_MAX);
}

static void *run(void *argument)
{
	struct meter *meter = argument;
	struct pollfd fds[] = { { meter->stop_fd, POLLIN, 0 },
				{ meter->config.alerts_fd, POLLIN, 0 } };
	uint64_t paid_until = 0;

	while (!fds[0].revents) {
		uint64_t now = clock__now(CLOCK_BOOTTIME);
		uint64_t due = meter->node.last_ns + meter->config.interval_ns;
		bool can_pay = paid_until < now + BOUNDARY_BURST * BOUNDARY_COST_NS;
		uint64_t until_due = due - MIN(due, now);
		struct timespec timeout =
			clock__timespec(can_pay ? until_due : MIN(until_due, BOUNDARY_COST_NS));
		bool at_boundary;

		ppoll(fds, can_pay ? 2 : 1, &timeout, NULL);
		now = clock__now(CLOCK_BOOTTIME);
		at_boundary = ring_buffer__consume(meter->alerts) > 0 && can_pay;
		if (at_boundary)
			paid_until = MAX(paid_until, now) + BOUNDARY_COST_NS;
		if (at_boundary || now >= due || fds[0].revents)
			take_reading(meter, at_boundary);
	}
	return NULL;
}

static int ignore_alert(void *context, void *data, size_t size)
{
	(void)context;
	(void)data;
	(void)size;
	return 0;
}

int meter__start(const struct meter_config *config, struct meter **started)
{
	struct meter *meter = *started = calloc(1, sizeof(*meter));
	int error;

	if (!meter)
		return log__out_of_memory();
	meter->config = *config;
	meter->node = node_reader__create("");
	pthread_mutex_init(&meter->lock, NULL);
	meter->stop_fd = eventfd(0, EFD_CLOEXEC);
	meter->alerts = ring_buffer__new(config->alerts_fd, ignore_alert, NULL, NULL);
	if (meter->stop_fd < 0 || !meter->alerts)
		return log__errno("cannot watch for phases");
	take_reading(meter, false);
	error = thread__start("weft-metrics", run, meter, &meter->thread);
	meter->running = !error;
	return error;
}

void meter__watch(struct meter *meter, struct watch_list *processes)
{
	pthread_mutex_lock(&meter->lock);
	vector__free(&meter->new_list);
	meter->new_list = *processes;
	meter->has_new_list = true;
	pthread_mutex_unlock(&meter->lock);
	*processes = (struct watch_list){ 0 };
}

void meter__destroy(struct meter *meter)
{
	if (!meter)
		return;
	if (meter->running) {
		eventfd_write(meter->stop_fd, 1);
		pthread_join(meter->thread, NULL);
	}
	ring_buffer__free(meter->alerts);
	close_fd(&meter->stop_fd);
	node_reader__free(&meter->node);
	process_reader__free(&meter->targets);
	vector__free(&meter->new_list);
	free(meter);
}
