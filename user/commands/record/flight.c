/* The flight recorder: rotation into memory, and a merge of the pieces whenever a dump is due. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "commands/record/destination.h"
#include "commands/record/dump.h"
#include "commands/record/splitter.h"
#include "commands/record/triggers.h"
#include "model/tee.h"

/* Memory is given back a segment at a time. */
#define SEGMENTS 8
/*
 * A dump stops waiting once so many segments' worth of memory has filled since its cause. It waits
 * longer while the last dump is being written, since starting then would block the collector.
 */
#define URGENT_SEGMENTS 4
#define URGENT_SEGMENTS_WHILE_BUSY 6
#define MIN_SEGMENT_NS (250 * NS_PER_MS)
#define MAX_AFTERMATH_NS NS_PER_S
/* Naming may be far behind, and a dump must still be written. */
#define MAX_STACK_WAIT_NS (5 * NS_PER_S)

struct flight {
	struct destination base;
	struct splitter splitter;
	int fd;
	struct segment_vector segments; /* whole ones, oldest first */
	uint64_t held_bytes, last_dump_ts;
	bool warned_of_memory;
	struct trigger_watch watch;
	struct tee tee;
	struct dump_request request; /* that waits for its last stacks; with no moment if none */
	struct dumper dumper;
	atomic_uint_fast64_t asked_at, size;
};

/* Why a dump is written when no trigger has fired. */
struct plain_reason {
	const char *phrase, *clause;
};

static const struct plain_reason asked = { "asked for by SIGUSR1", "SIGUSR1 asked for it" };
static const struct plain_reason ended = { "the end of the recording", "the recording ended" };

static int check_output(struct destination *base)
{
	struct flight *self = (void *)base;
	struct piece_files *files = &self->dumper.files;
	int error;

	self->fd = -1;
	self->dumper = dumper__init(piece_files__init(base->path, base->owner, base->options->keep),
				    base->options->compression);
	error = piece_files__open(files);
	return error ? error : output__close(&files->output);
}

static int begin_segment(struct flight *self, uint64_t ts)
{
	self->fd = memfd_create("weft-flight", MFD_CLOEXEC);
	if (self->fd < 0)
		return log__errno("cannot get memory for the flight recorder");
	return splitter__begin(&self->splitter, self->fd, "the flight recorder's memory", ts);
}

static int end_segment(struct flight *self, uint64_t ts)
{
	int error = splitter__end(&self->splitter, ts);
	struct segment segment = { self->fd, ts, (uint64_t)lseek(self->fd, 0, SEEK_END) };

	if (error)
		return error;
	if (vector__append(&self->segments, segment))
		return log__out_of_memory();
	self->fd = -1;
	self->held_bytes += segment.size;
	return 0;
}

/* The earliest cause that no request has taken up yet, or else `now`. */
static uint64_t first_cause(const struct flight *self, uint64_t now)
{
	uint64_t fired_at = self->watch.fired.ts ? self->watch.fired.ts : now;
	uint64_t asked_at = self->asked_at;

	return MIN(fired_at, asked_at ? asked_at : now);
}

/* The earliest moment for which a dump is still to be written, or else `now`. */
static uint64_t pending_moment(const struct flight *self, uint64_t now)
{
	return self->request.moment ? self->request.moment : first_cause(self, now);
}

static uint64_t wanted_from(const struct flight *self, uint64_t now)
{
	uint64_t moment = pending_moment(self, now);

	return moment - MIN(moment, self->base.options->flight_ns);
}

static uint64_t segment_bytes(const struct flight *self)
{
	return self->base.options->flight_bytes / SEGMENTS;
}

/* Whether the cap on memory is about to push out the cause of a dump that is waiting. */
static bool dump_is_urgent(const struct flight *self, uint64_t now, bool is_free)
{
	uint64_t segments = is_free ? URGENT_SEGMENTS : URGENT_SEGMENTS_WHILE_BUSY;
	uint64_t moment = pending_moment(self, now), bytes_since = 0;

	vector__for_each (&self->segments, segment)
		if (moment < now && segment->end_ns >= moment)
			bytes_since += segment->size;
	return bytes_since >= segments * segment_bytes(self);
}

static void drop_old_segments(struct flight *self, uint64_t now)
{
	uint64_t flight_bytes = self->base.options->flight_bytes;

	while (self->segments.count) {
		struct segment *oldest = self->segments.items;
		bool is_wanted = oldest->end_ns > wanted_from(self, now);
		bool has_room_for_next = self->held_bytes <= flight_bytes - segment_bytes(self);

		if (is_wanted && has_room_for_next)
			return;
		if (is_wanted && !self->warned_of_memory) {
			self->warned_of_memory = true;
			log__warn("the flight recorder's %s hold only the last %s; raise "
				  "--flight-size, or record less",
				  units__size(flight_bytes).text,
				  units__time(now - oldest->end_ns).text);
		}
		self->held_bytes -= oldest->size;
		close(oldest->fd);
		vector__remove(&self->segments, oldest);
	}
}

static bool dump_is_due(const struct flight *self, uint64_t now)
{
	uint64_t length = self->base.options->flight_ns, fired_at = self->watch.fired.ts;
	uint64_t aftermath = MIN(length / 4, MAX_AFTERMATH_NS);

	if (self->asked_at && now >= self->asked_at)
		return true;
	if (!fired_at || now < fired_at + aftermath)
		return false;
	/* Triggers that keep firing share dumps, which then overlap by half. */
	return !self->last_dump_ts || now >= self->last_dump_ts + length / 2;
}

static bool segment_is_full(const struct flight *self, uint64_t now)
{
	uint64_t max_ns = MAX(self->base.options->flight_ns / SEGMENTS, MIN_SEGMENT_NS);

	return splitter__is_due(&self->splitter, now, segment_bytes(self), max_ns);
}

static void request_dump(struct flight *self, uint64_t now, const struct plain_reason *plain)
{
	const struct firing fired = self->watch.fired;
	struct dump_request request = { .from_ns = wanted_from(self, now),
					.to_ns = now,
					.moment = first_cause(self, now) };
	uint64_t asked_at = self->asked_at;

	request.reason_ns = fired.ts ? fired.ts : request.moment;
	request.tid = fired.ts ? fired.tid : 0;
	request.clause = fired.ts ? NULL : plain->clause;
	if (fired.ts)
		snprintf(request.reason, sizeof(request.reason), "%.256s had lasted %s",
			 fired.name->text, units__time(fired.trigger->ns).text);
	else
		snprintf(request.reason, sizeof(request.reason), "%s", plain->phrase);
	if (asked_at <= now)
		atomic_compare_exchange_strong(&self->asked_at, &asked_at, 0);
	self->watch.fired.ts = 0;
	self->last_dump_ts = now;
	self->request = request;
}

/* The last segment ends at `now`. */
static int dump(struct flight *self, uint64_t now)
{
	struct dump_request request = self->request;

	self->request.moment = 0;
	if (request.to_ns == now)
		request.to_ns = 0;
	return dumper__start(&self->dumper, &self->segments, &request);
}

static bool request_is_ready(const struct flight *self, const struct event *watermark)
{
	return self->request.moment && (watermark->stacks_until >= self->request.to_ns ||
					watermark->ts > self->request.to_ns + MAX_STACK_WAIT_NS);
}

static int on_watermark(struct flight *self, const struct event *watermark)
{
	const uint64_t now = watermark->ts;
	bool is_free = !self->dumper.is_busy, dumps;
	int error = is_free ? dumper__wait(&self->dumper) : 0;

	if (is_free && !self->request.moment && dump_is_due(self, now))
		request_dump(self, now, &asked);
	dumps = request_is_ready(self, watermark);
	self->size = self->held_bytes + trace_writer__size(self->splitter.writer);
	if (error || (!dumps && !segment_is_full(self, now)))
		return error;
	error = end_segment(self, now);
	if (!error && (dumps || dump_is_urgent(self, now, is_free))) {
		if (!self->request.moment)
			request_dump(self, now, &asked);
		error = dump(self, now);
	}
	drop_old_segments(self, now);
	return error ? error : begin_segment(self, now);
}

static int on_end(struct flight *self, uint64_t now)
{
	int error = end_segment(self, now);

	if (!error && self->request.moment)
		error = dump(self, now);
	if (error)
		return error;
	request_dump(self, now, &ended);
	return dump(self, now);
}

static int consume(void *context, const struct event *event)
{
	struct flight *self = context;
	int error;

	if (event->kind == EVENT_END)
		return on_end(self, event->ts);
	error = splitter__put(&self->splitter, event);
	if (error || event->kind != EVENT_WATERMARK)
		return error;
	error = on_watermark(self, event);
	self->base.patience->has_run_out =
		self->request.moment || first_cause(self, event->ts) < event->ts;
	return error;
}

static int begin(struct destination *base, const struct trace_header *header, struct state *state,
		 struct sink *sink)
{
	struct flight *self = (void *)base;
	struct sink consumers = { consume, self };
	int error = splitter__init(&self->splitter, header, DEFAULT_COMPRESSION, true);

	(void)state;
	base->patience->longest_wait_ns = base->options->flight_ns;
	if (error)
		return error;
	if (base->options->triggers.count) {
		self->watch = trigger_watch__init(&base->options->triggers, self->splitter.state);
		consumers = tee__sink(&self->tee, trigger_watch__sink(&self->watch), consumers);
	}
	*sink = state__sink(self->splitter.state, consumers);
	return begin_segment(self, 0);
}

static int commit(struct destination *base)
{
	log__print("holding the last %s; `kill -USR1 %d` writes it",
		   units__time(base->options->flight_ns).text, getpid());
	return 0;
}

static void ask_for_dump(struct destination *base, uint64_t ts)
{
	((struct flight *)base)->asked_at = ts;
}

static struct destination_sizes sizes(struct destination *base)
{
	return (struct destination_sizes){ ((struct flight *)base)->size, 0 };
}

static int finish(struct destination *base, int error)
{
	int dump_error = dumper__wait(&((struct flight *)base)->dumper);

	vector__for_each (&base->options->triggers, trigger)
		if (!trigger->has_matched)
			log__warn(
				"--trigger: no recorded function, syscall or phase was named '%s'",
				trigger->pattern);
	return error ? error : dump_error;
}

static void close_flight(struct destination *base)
{
	struct flight *self = (void *)base;

	dumper__wait(&self->dumper);
	splitter__free(&self->splitter);
	close_fd(&self->fd);
	vector__for_each (&self->segments, segment)
		close(segment->fd);
	vector__free(&self->segments);
	trigger_watch__free(&self->watch);
}

const struct destination_kind flight_recorder = {
	.size = sizeof(struct flight),
	.needs_order = true,
	.open = check_output,
	.begin = begin,
	.commit = commit,
	.ask_for_dump = ask_for_dump,
	.sizes = sizes,
	.finish = finish,
	.close = close_flight,
};
