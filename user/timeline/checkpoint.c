#include "timeline/checkpoint.h"

#include <errno.h>

#include "base/log.h"
#include "base/vector.h"
#include "model/clone.h"

/* In the order in which they are replayed. Tasks follow the clocks, and slices precede an app's. */
enum topic {
	TOPIC_CLOCKS,
	TOPIC_CPU,
	TOPIC_GAP,
	TOPIC_TRACK,
	TOPIC_COUNTER,
	TOPIC_APP,
	TOPIC_APP_COUNTER,
	TOPIC_PACKET,
};

#define TOPIC_SHIFT 60
/* One for the start itself, and one that the writer needs before a CPU's first switch. */
#define LEAD_NS 2

/* An event that still holds. Those of one key are a stack. */
struct fact {
	struct fact *below;
	uint64_t serial;
	uint8_t topic;
	struct event event;
	struct event *owned; /* what `event` points into, if anything */
};

/* A thread that is on a CPU has STATE_UNKNOWN here, since the CPU's fact says more. */
struct last_blocking {
	bool is_set;
	uint8_t state, wait;
	bool io_wait;
};

struct last_value {
	uint32_t tid;
	uint16_t cpu;
	struct source_event counter; /* with no track until it has a value */
};

struct checkpoint checkpoint__init(struct state *state)
{
	struct slot_sizes sizes = { .thread = sizeof(struct last_blocking),
				    .track = sizeof(struct last_value) };

	state__follow_waits(state);
	return (struct checkpoint){ .state = state,
				    .slot = state__claim(state, sizes, SLICES_WITH_ARGS) };
}

static uint64_t key_of(enum topic topic, uint16_t host, uint64_t id)
{
	return (uint64_t)topic << TOPIC_SHIFT | (uint64_t)host << LANE_KEY_BITS | id;
}

static struct fact *find(const struct checkpoint *checkpoint, enum topic topic, uint16_t host,
			 uint64_t id)
{
	return idmap__get(&checkpoint->facts, key_of(topic, host, id));
}

static int store(struct fact *fact, const struct event *event)
{
	bool has_payload = event->kind == EVENT_APP_TRACK || event->kind == EVENT_APP;
	struct event *owned = has_payload ? event__clone(event) : NULL;

	if (has_payload && !owned)
		return log__out_of_memory();
	free(fact->owned);
	fact->owned = owned;
	fact->event = owned ? *owned : *event;
	return 0;
}

static int push(struct checkpoint *checkpoint, enum topic topic, uint64_t id,
		const struct event *event)
{
	struct fact *fact = calloc(1, sizeof(*fact));
	int error = fact ? store(fact, event) : log__out_of_memory();

	if (!error) {
		fact->below = find(checkpoint, topic, event->host, id);
		fact->serial = checkpoint->next_serial++;
		fact->topic = topic;
		if (!idmap__put(&checkpoint->facts, key_of(topic, event->host, id), fact)) {
			checkpoint->fact_count++;
			return 0;
		}
		error = log__out_of_memory();
		free(fact->owned);
	}
	free(fact);
	return error;
}

static int set(struct checkpoint *checkpoint, enum topic topic, uint64_t id,
	       const struct event *event)
{
	struct fact *fact = find(checkpoint, topic, event->host, id);

	return fact ? store(fact, event) : push(checkpoint, topic, id, event);
}

static void pop(struct checkpoint *checkpoint, enum topic topic, uint16_t host, uint64_t id)
{
	struct fact *fact = find(checkpoint, topic, host, id);

	if (!fact)
		return;
	if (fact->below)
		idmap__put(&checkpoint->facts, key_of(topic, host, id), fact->below);
	else
		idmap__remove(&checkpoint->facts, key_of(topic, host, id));
	checkpoint->fact_count--;
	free(fact->owned);
	free(fact);
}

static struct last_blocking *blocking_of(const struct checkpoint *checkpoint,
					 const struct event *event, uint32_t tid)
{
	return slot_of(state__thread(checkpoint->state, event->host, tid), checkpoint->slot.thread);
}

static void set_blocking(struct checkpoint *checkpoint, const struct event *event, uint32_t tid,
			 struct blocking blocking)
{
	struct last_blocking *last = blocking_of(checkpoint, event, tid);

	if (last && tid)
		*last = (struct last_blocking){ true, blocking.state, blocking.wait,
						blocking.io_wait };
}

static int follow_switch(struct checkpoint *checkpoint, const struct event *event)
{
	struct event arrival = *event;

	set_blocking(checkpoint, event, event->tid, event->switched.prev);
	set_blocking(checkpoint, event, event->switched.next_tid,
		     (struct blocking){ .state = STATE_UNKNOWN });
	arrival.tid = 0;
	arrival.switched.prev = (struct blocking){ 0 };
	return set(checkpoint, TOPIC_CPU, event->cpu, &arrival);
}

static void follow_waking(struct checkpoint *checkpoint, const struct event *event)
{
	struct last_blocking *last = blocking_of(checkpoint, event, event->tid);

	if (last && last->state != STATE_UNKNOWN)
		*last = (struct last_blocking){ .is_set = true, .state = STATE_RUNNABLE };
}

static void follow_source(struct checkpoint *checkpoint, const struct event *event)
{
	struct last_value *last = slot_of(checkpoint->state->track, checkpoint->slot.track);

	if (event->source->type != SOURCE_COUNTER)
		return;
	*last = (struct last_value){ event->tid, event->cpu, *event->source };
	last->counter.args = NULL;
	last->counter.arg_count = 0;
}

static int follow_app(struct checkpoint *checkpoint, const struct event *event)
{
	if (event->app->type == APP_BEGIN)
		return push(checkpoint, TOPIC_APP, event->app->track, event);
	if (event->app->type == APP_COUNTER)
		return set(checkpoint, TOPIC_APP_COUNTER, event->app->track, event);
	if (event->app->type == APP_PACKET)
		return push(checkpoint, TOPIC_PACKET, 0, event);
	if (event->app->type == APP_END)
		pop(checkpoint, TOPIC_APP, event->host, event->app->track);
	return 0;
}

static int follow(void *context, const struct event *event)
{
	struct checkpoint *checkpoint = context;

	switch (event->kind) {
	case EVENT_SWITCH:
		return follow_switch(checkpoint, event);
	case EVENT_WAKING:
		follow_waking(checkpoint, event);
		break;
	case EVENT_FORK:
		set_blocking(checkpoint, event, event->tid,
			     (struct blocking){ .state = STATE_RUNNABLE });
		break;
	case EVENT_THREAD_STATE:
		set_blocking(checkpoint, event, event->tid, event->state);
		break;
	case EVENT_THREAD:
		if (!event->thread->traced)
			*blocking_of(checkpoint, event, event->tid) = (struct last_blocking){ 0 };
		break;
	case EVENT_COUNTER:
		return set(checkpoint, TOPIC_COUNTER, event->counter.name->id, event);
	case EVENT_SOURCE:
		follow_source(checkpoint, event);
		break;
	case EVENT_GAP_BEGIN:
		return push(checkpoint, TOPIC_GAP, event->cpu, event);
	case EVENT_GAP_END:
		pop(checkpoint, TOPIC_GAP, event->host, event->cpu);
		break;
	case EVENT_CLOCKS:
		return set(checkpoint, TOPIC_CLOCKS, 0, event);
	case EVENT_APP_TRACK:
		return set(checkpoint, TOPIC_TRACK, event->track->id, event);
	case EVENT_APP:
		return follow_app(checkpoint, event);
	case EVENT_WAIT:
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
	case EVENT_INSTANT:
	case EVENT_SAMPLE:
	case EVENT_METRICS:
	case EVENT_PROCESS:
	case EVENT_THREAD_END:
	case EVENT_OMISSION:
	case EVENT_WATERMARK:
	case EVENT_END:
		break;
	}
	return 0;
}

struct sink checkpoint__sink(struct checkpoint *checkpoint)
{
	return (struct sink){ follow, checkpoint };
}

/* Without a sink, it only counts. */
struct replay {
	const struct checkpoint *checkpoint;
	const struct sink *sink;
	uint64_t start_ts;
	size_t count;
	int error;
};

static void give(struct replay *replay, struct event event)
{
	event.ts = replay->start_ts + ++replay->count;
	if (replay->sink && !replay->error)
		replay->error = sink__put(replay->sink, &event);
}

/* Copies the arguments to `noted`, with one that says when it began. Returns their count. */
static uint8_t note_earlier_begin(const struct arg *args, uint8_t count, struct arg noted[MAX_ARGS])
{
	uint8_t kept = 0;

	for (uint8_t i = 0; i < count && kept < MAX_ARGS - 1; i++)
		if (args[i].key != &known_names[NAME_BEGAN])
			noted[kept++] = args[i];
	noted[kept++] = arg__text(NAME_BEGAN, "before this piece");
	return kept;
}

static void give_slice(struct replay *replay, struct event begin)
{
	struct source_event source;
	struct arg args[MAX_ARGS];

	if (begin.kind == EVENT_SOURCE) {
		source = *begin.source;
		source.arg_count = note_earlier_begin(source.args, source.arg_count, args);
		source.args = args;
		begin.source = &source;
	} else {
		begin.slice.arg_count =
			note_earlier_begin(begin.slice.args, begin.slice.arg_count, args);
		begin.slice.args = args;
	}
	give(replay, begin);
}

static void give_stack(struct replay *replay, const struct slice_stack *stack)
{
	const struct state *state = replay->checkpoint->state;

	for (uint32_t i = 0; i < stack->depth; i++)
		give_slice(replay, slice_stack__begin(stack, state__slice_at(state, stack, i)));
}

static void give_thread(struct replay *replay, const struct live_thread *thread)
{
	const struct last_blocking *last = slot_of(thread, replay->checkpoint->slot.thread);
	struct event event = { .kind = EVENT_THREAD,
			       .host = thread->host,
			       .tid = thread->tid,
			       .thread = &thread->info };

	if (thread->is_described)
		give(replay, event);
	event.kind = EVENT_THREAD_STATE;
	event.state = (struct blocking){ .state = last->state,
					 .wait = last->wait,
					 .io_wait = last->io_wait };
	if (last->is_set && last->state != STATE_UNKNOWN)
		give(replay, event);
}

static void give_track(struct replay *replay, const struct live_track *track)
{
	const struct last_value *last = slot_of(track, replay->checkpoint->slot.track);

	if (last->counter.track)
		give(replay, (struct event){ .kind = EVENT_SOURCE,
					     .host = track->host,
					     .cpu = last->cpu,
					     .tid = last->tid,
					     .source = &last->counter });
	give_stack(replay, &track->stack);
}

static void give_tasks(struct replay *replay)
{
	const struct state *state = replay->checkpoint->state;
	const struct live_process *process;
	const struct live_thread *thread;

	for (size_t host = 0; host < state->host_count; host++) {
		TAILQ_FOREACH (process, &state->hosts[host].processes, link)
			give(replay, (struct event){ .kind = EVENT_PROCESS,
						     .host = process->host,
						     .tid = process->pid,
						     .process = &process->info });
		TAILQ_FOREACH (thread, &state->hosts[host].threads, link)
			give_thread(replay, thread);
	}
}

static void give_slices(struct replay *replay)
{
	const struct state *state = replay->checkpoint->state;
	const struct live_thread *thread;
	const struct live_track *track;

	for (size_t host = 0; host < state->host_count; host++) {
		TAILQ_FOREACH (thread, &state->hosts[host].threads, link)
			give_stack(replay, &thread->stack);
		TAILQ_FOREACH (track, &state->hosts[host].tracks, link)
			give_track(replay, track);
	}
}

static void give_wait(struct replay *replay, const struct live_thread *thread)
{
	const struct wait *wait = &thread->waits.current;
	uint64_t ts = replay->start_ts + replay->count + 1;

	if (thread->waits.is_waiting && wait->blocking.resource)
		give(replay,
		     (struct event){ .kind = EVENT_WAIT,
				     .host = thread->host,
				     .tid = thread->tid,
				     .wait = { wait->blocking.holder_tid, wait->blocking.resource,
					       ts - MIN(ts, wait__since(wait)) } });
}

/* After the slices, since a wait inside a span is not idle. */
static void give_waits(struct replay *replay)
{
	const struct state *state = replay->checkpoint->state;
	const struct live_thread *thread;

	for (size_t host = 0; host < state->host_count; host++)
		TAILQ_FOREACH (thread, &state->hosts[host].threads, link)
			give_wait(replay, thread);
}

size_t checkpoint__count(const struct checkpoint *checkpoint)
{
	struct replay counting = { .checkpoint = checkpoint };

	give_tasks(&counting);
	give_slices(&counting);
	give_waits(&counting);
	return counting.count + checkpoint->fact_count;
}

uint64_t checkpoint__start(const struct checkpoint *checkpoint, uint64_t ts)
{
	uint64_t length = checkpoint__count(checkpoint) + LEAD_NS;

	return ts - MIN(ts, length);
}

static int compare_facts(const void *left, const void *right)
{
	const struct fact *a = *(struct fact *const *)left, *b = *(struct fact *const *)right;

	if (a->topic != b->topic)
		return a->topic - b->topic;
	if (a->serial != b->serial)
		return a->serial < b->serial ? -1 : 1;
	return 0;
}

static void give_fact(struct replay *replay, struct event event)
{
	uint64_t ts = replay->start_ts + replay->count + 1;
	struct app_event app;

	if (event.kind == EVENT_CLOCKS) {
		uint64_t passed = ts - event.clocks.boot_ns;

		event.clocks.boot_ns += passed;
		event.clocks.monotonic_ns += passed;
		event.clocks.realtime_ns += passed;
	} else if (event.kind == EVENT_APP) {
		app = *event.app;
		app.at_ns = ts;
		/* Native fields may name data that their sequence has dropped since. */
		if (app.type != APP_PACKET)
			app.native.size = app.sequence = 0;
		event.app = &app;
	}
	give(replay, event);
}

int checkpoint__replay(const struct checkpoint *checkpoint, uint64_t ts, const struct sink *sink)
{
	AUTO_VECTOR VECTOR(const struct fact *) facts = { 0 };
	struct replay replay = { .checkpoint = checkpoint,
				 .sink = sink,
				 .start_ts = checkpoint__start(checkpoint, ts) };
	const struct fact *fact;
	size_t given = 0;

	idmap__for_each (&checkpoint->facts, fact)
		for (; fact; fact = fact->below)
			if (vector__append(&facts, fact))
				return log__out_of_memory();
	vector__sort(&facts, compare_facts);
	for (; given < facts.count && facts.items[given]->topic == TOPIC_CLOCKS; given++)
		give_fact(&replay, facts.items[given]->event);
	give_tasks(&replay);
	for (; given < facts.count && facts.items[given]->topic < TOPIC_APP; given++)
		give_fact(&replay, facts.items[given]->event);
	give_slices(&replay);
	for (; given < facts.count; given++)
		give_fact(&replay, facts.items[given]->event);
	give_waits(&replay);
	return replay.error;
}

struct event checkpoint__admit(const struct event *event, uint64_t ts)
{
	struct event admitted = *event;

	if (event->kind == EVENT_SLICE_END && event->slice.cut_ns)
		admitted.slice.cut_ns = MAX(event->slice.cut_ns, ts);
	return admitted;
}

static void free_stack(void *top)
{
	for (struct fact *fact = top, *below; fact; fact = below) {
		below = fact->below;
		free(fact->owned);
		free(fact);
	}
}

void checkpoint__free(struct checkpoint *checkpoint)
{
	idmap__clear(&checkpoint->facts, free_stack);
	checkpoint->fact_count = 0;
}
