#include "live/capture/collector.h"

#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/util.h"

struct collector {
	struct collector_config config;
	struct interleaver *interleaver;
	struct stitcher *stitcher;
	struct drain *drain;

	pthread_t thread;
	bool running;
	atomic_bool stopping;
	int error;
	pthread_mutex_t totals_lock;
	struct capture_totals totals;
};

static int stitch_record(void *context, uint32_t stream, const struct record *record, size_t size)
{
	struct collector *collector = context;
	uint32_t cpu_count = collector->config.drain.cpu_count, cpu = NO_CPU;

	if (stream < cpu_count)
		cpu = stream;
	else if (stream < 2 * cpu_count)
		cpu = stream - cpu_count;
	if (record->type == RECORD_TASK || record->type == RECORD_GAP_BEGIN ||
	    record->type == RECORD_GAP_END)
		collector->config.surveyor->watch(collector->config.surveyor, record);
	return stitcher__record(collector->stitcher, cpu, record, size);
}

static void publish_totals(struct collector *collector)
{
	pthread_mutex_lock(&collector->totals_lock);
	collector->totals = *stitcher__totals(collector->stitcher);
	if (collector->config.stack_stage)
		stack_stage__add_totals(collector->config.stack_stage, &collector->totals);
	pthread_mutex_unlock(&collector->totals_lock);
}

static int stitch_until(struct collector *collector, uint64_t until)
{
	int more;

	interleaver__take_deliveries(collector->interleaver);
	do {
		uint64_t reached = until;
		int error;

		more = interleaver__run(collector->interleaver, &reached, RECORDS_PER_WATERMARK,
					stitch_record, collector);
		error = more < 0 ? more : stitcher__advance(collector->stitcher, reached);
		publish_totals(collector);
		if (error)
			return error;
	} while (more);
	return drain__error(collector->drain);
}

static int run_surveys(struct collector *collector, uint64_t *end_ts)
{
	struct surveyor *surveyor = collector->config.surveyor;
	int error;

	if (!collector->stopping)
		return surveyor->run_due(surveyor);
	error = surveyor->run_last(surveyor, end_ts);
	drain__hurry(collector->drain);
	return error;
}

static void *run(void *argument)
{
	struct collector *collector = argument;
	struct surveyor *surveyor = collector->config.surveyor;
	uint64_t end_ts = UINT64_MAX, complete = 0;
	int error = 0;

	while (!error && complete < end_ts) {
		complete = interleaver__wait(collector->interleaver);
		error = surveyor->catch_up(surveyor);
		if (!error)
			error = stitch_until(collector, MIN(complete, end_ts));
		if (!error && end_ts == UINT64_MAX)
			error = run_surveys(collector, &end_ts);
	}
	if (!error)
		error = surveyor->end(surveyor, end_ts);
	if (!error)
		error = stitcher__finish(collector->stitcher, end_ts);
	publish_totals(collector);
	collector->error = error;
	if (error)
		eventfd_write(collector->config.failure_fd, 1);
	return NULL;
}

static int begin(struct collector *collector)
{
	struct collector_config *config = &collector->config;
	int error;

	config->stitching.sink = config->sink;
	if (config->stack_stage) {
		config->stitching.sink = stack_stage__events(config->stack_stage);
		config->stitching.stacks = stack_stage__stacks(config->stack_stage);
	}
	collector->stitcher = stitcher__create(&config->stitching);
	collector->interleaver = interleaver__create(
		2 * config->drain.cpu_count + config->surveyor->stream_count, BACKLOG_BYTES);
	if (!collector->stitcher || !collector->interleaver)
		return log__out_of_memory();
	config->drain.interleaver = collector->interleaver;
	error = drain__start(&config->drain, &collector->drain);
	if (!error)
		error = config->surveyor->begin(config->surveyor, collector->interleaver,
						collector->stitcher);
	return error ? error : thread__start("weft-stitch", run, collector, &collector->thread);
}

int collector__start(const struct collector_config *config, struct collector **started)
{
	struct collector *collector = *started = calloc(1, sizeof(*collector));
	int error;

	if (!collector)
		return log__out_of_memory();
	collector->config = *config;
	pthread_mutex_init(&collector->totals_lock, NULL);
	error = begin(collector);
	collector->running = !error;
	return error;
}

int collector__stop(struct collector *collector)
{
	if (collector->running) {
		collector->stopping = true;
		interleaver__wake(collector->interleaver);
		pthread_join(collector->thread, NULL);
		collector->running = false;
	}
	drain__destroy(collector->drain);
	collector->drain = NULL;
	return collector->error;
}

struct capture_totals collector__totals(struct collector *collector)
{
	struct capture_totals totals;

	pthread_mutex_lock(&collector->totals_lock);
	totals = collector->totals;
	pthread_mutex_unlock(&collector->totals_lock);
	return totals;
}

void collector__destroy(struct collector *collector)
{
	if (!collector)
		return;
	collector__stop(collector);
	interleaver__destroy(collector->interleaver);
	stitcher__destroy(collector->stitcher);
	free(collector);
}
