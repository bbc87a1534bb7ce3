#include "live/capture/collector.h"

#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/log.h"
#include "base/pipeline.h"
#include "base/thread.h"
#include "base/util.h"
#include "model/relay.h"

#define RECORDS_PER_WATERMARK ((size_t)4096)
/* A second ordered thread costs a copy of each event. Fewer CPUs cannot outrun the first. */
#define MIN_CPUS_FOR_RELAY 16

struct collector {
	struct collector_config config;
	struct interleaver *interleaver;
	struct stitcher *stitcher;
	struct drain *drain;
	struct relay *relay; /* or NULL */

	pthread_t thread;
	bool running;
	atomic_bool stopping;
	int error;
	pthread_mutex_t totals_lock;
	struct capture_totals totals;
};

static void publish_totals(struct collector *collector)
{
	pthread_mutex_lock(&collector->totals_lock);
	collector->totals = *stitcher__totals(collector->stitcher);
	if (collector->config.stack_stage)
		stack_stage__add_totals(collector->config.stack_stage, &collector->totals);
	pthread_mutex_unlock(&collector->totals_lock);
}

static int advance(struct collector *collector, uint64_t until)
{
	int error = stitcher__advance(collector->stitcher, until);

	publish_totals(collector);
	return error;
}

static void show_to_surveyor(struct surveyor *surveyor, const struct placed_record *records,
			     size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (records[i].type == RECORD_TASK || records[i].type == RECORD_GAP_BEGIN ||
		    records[i].type == RECORD_GAP_END)
			surveyor->watch(surveyor, records[i].record);
}

static int stitch_window(void *context, const struct placed_record *records, size_t count,
			 uint64_t until)
{
	struct collector *collector = context;
	int error = 0;

	while (count && !error) {
		size_t taken = count < 2 * RECORDS_PER_WATERMARK ? count : RECORDS_PER_WATERMARK;

		show_to_surveyor(collector->config.surveyor, records, taken);
		error = stitcher__records(collector->stitcher, records, taken);
		records += taken;
		count -= taken;
		if (!error)
			error = advance(collector, count ? MAX(records->record->ts, 1) - 1 : until);
	}
	return error;
}

/* The surveyor reads the state, and so does whoever stops the collector. */
static int wait_for_sink(struct collector *collector, int error)
{
	int sink_error = collector->relay ? relay__drain(collector->relay) : 0;

	return error ? error : sink_error;
}

static int stitch_until(struct collector *collector, uint64_t until)
{
	int error = interleaver__run(collector->interleaver, until, stitch_window, collector);

	if (!error)
		error = advance(collector, until);
	error = wait_for_sink(collector, error);
	return error ? error : drain__error(collector->drain);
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
	error = wait_for_sink(collector, error);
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
	} else if (config->state &&
		   (config->drain.cpu_count >= MIN_CPUS_FOR_RELAY || pipeline__is_count_given())) {
		collector->relay = relay__create(config->state, config->sink);
		if (!collector->relay)
			return log__out_of_memory();
		config->stitching.sink = relay__sink(collector->relay);
	}
	collector->stitcher = stitcher__create(&config->stitching);
	collector->interleaver = interleaver__create(config->drain.cpu_count,
						     config->surveyor->stream_count, BACKLOG_BYTES);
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
	relay__destroy(collector->relay);
	stitcher__destroy(collector->stitcher);
	free(collector);
}
