#include "timeline/checkpoint.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/util.h"
#include "model/clone.h"

/* In the order in which they are replayed. */
enum topic {
	TOPIC_CLOCKS,
	TOPIC_PROCESS,
	TOPIC_THREAD,
	TOPIC_STATE,
	TOPIC_CPU,
	TOPIC_FREQUENCY,
	TOPIC_GAP,
	TOPIC_IRQ,
	TOPIC_TRACK,
	TOPIC_COUNTER,
	TOPIC_SLICE,
	TOPIC_LANE,
	TOPIC_APP,
	TOPIC_APP_COUNTER,
	TOPIC_PACKET,
};

/* An event that still holds. Those of one key are a stack. */
struct fact {
	struct fact *below;
	uint64_t serial;
	uint8_t topic;
	uint32_t threads; /* of a process */
	struct event event;
	struct event *owned; /* what `event` points into, if anything */
};

static uint64_t key_of(enum topic topic, uint16_t host, uint64_t id)
{
	return (uint64_t)topic << 60 | (uint64_t)host << LANE_KEY_BITS | id;
}

static struct fact *find(const struct checkpoint *checkpoint, enum topic topic, uint16_t host,
			 uint64_t id)
{
	return idmap__get(&checkpoint->facts, key_of(topic, host, id));
}

static bool points_to_anything(const struct event *event)
{
	return event->kind == EVENT_SLICE_BEGIN
		       ? event->slice.arg_count > 0
		       : event->kind == EVENT_PROCESS || event->kind == EVENT_THREAD ||
				 event->kind == EVENT_APP_TRACK || event->kind == EVENT_APP;
}

static int store(struct fact *fact, const struct event *event)
{
	struct event *owned = points_to_anything(event) ? event__clone(event) : NULL;

	if (!owned && points_to_anything(event))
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
			checkpoint->count++;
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

/* Returns whether there was one. */
static bool pop(struct checkpoint *checkpoint, enum topic topic, uint16_t host, uint64_t id)
{
	struct fact *fact = find(checkpoint, topic, host, id);

	if (!fact)
		return false;
	if (fact->below)
		idmap__put(&checkpoint->facts, key_of(topic, host, id), fact->below);
	else
		idmap__remove(&checkpoint->facts, key_of(topic, host, id));
	checkpoint->count--;
	free(fact->owned);
	free(fact);
	return true;
}

static int set_state(struct checkpoint *checkpoint, uint16_t host, uint32_t tid,
		     struct blocking state)
{
	struct event event = {
		.kind = EVENT_THREAD_STATE, .host = host, .tid = tid, .state = state
	};

	return tid ? set(checkpoint, TOPIC_STATE, tid, &event) : 0;
}

static int follow_switch(struct checkpoint *checkpoint, const struct event *event)
{
	struct event arrival = *event;
	int error = set_state(checkpoint, event->host, event->tid, event->switched.prev);

	arrival.tid = 0;
	arrival.switched.prev = (struct blocking){ 0 };
	/* The CPU's own fact says more, and an unknown state is not replayed. */
	if (!error)
		error = set_state(checkpoint, event->host, event->switched.next_tid,
				  (struct blocking){ .state = STATE_UNKNOWN });
	return error ? error : set(checkpoint, TOPIC_CPU, event->cpu, &arrival);
}

static int follow_thread(struct checkpoint *checkpoint, const struct event *event)
{
	struct fact *process = find(checkpoint, TOPIC_PROCESS, event->host, event->thread->pid);

	if (process && !find(checkpoint, TOPIC_THREAD, event->host, event->tid))
		process->threads++;
	if (!event->thread->traced)
		pop(checkpoint, TOPIC_STATE, event->host, event->tid);
	return set(checkpoint, TOPIC_THREAD, event->tid, event);
}

static void forget_thread(struct checkpoint *checkpoint, uint16_t host, uint32_t tid)
{
	const struct fact *thread = find(checkpoint, TOPIC_THREAD, host, tid);
	struct fact *process =
		thread ? find(checkpoint, TOPIC_PROCESS, host, thread->event.thread->pid) : NULL;

	if (process && process->threads-- <= 1)
		pop(checkpoint, TOPIC_PROCESS, host, process->event.tid);
	pop(checkpoint, TOPIC_THREAD, host, tid);
	pop(checkpoint, TOPIC_STATE, host, tid);
	while (pop(checkpoint, TOPIC_SLICE, host, tid))
		continue;
}

static int follow_slice(struct checkpoint *checkpoint, const struct event *event)
{
	enum topic topic = event->slice.lane ? TOPIC_LANE : TOPIC_SLICE;
	uint64_t id = event->tid;

	if (event->slice.lane) {
		const struct fact *thread = find(checkpoint, TOPIC_THREAD, event->host, event->tid);

		id = event__lane_key(event, thread ? thread->event.thread->pid : 0);
	}
	if (event->kind == EVENT_SLICE_BEGIN)
		return push(checkpoint, topic, id, event);
	pop(checkpoint, topic, event->host, id);
	return 0;
}

static int follow_app(struct checkpoint *checkpoint, const struct event *event)
{
	if (event->app->type == APP_BEGIN)
		return push(checkpoint, TOPIC_APP, event->app->track, event);
	if (event->app->type == APP_COUNTER)
		return set(checkpoint, TOPIC_APP_COUNTER, event->app->track, event);
	if (event->app->type == APP_END)
		pop(checkpoint, TOPIC_APP, event->host, event->app->track);
	return event->app->type == APP_PACKET ? push(checkpoint, TOPIC_PACKET, 0, event) : 0;
}

int checkpoint__follow(struct checkpoint *checkpoint, const struct event *event)
{
	const struct blocking runnable = { .state = STATE_RUNNABLE };
	const struct fact *state;

	switch ((enum event_kind)event->kind) {
	case EVENT_SWITCH:
		return follow_switch(checkpoint, event);
	case EVENT_WAKING:
		state = find(checkpoint, TOPIC_STATE, event->host, event->tid);
		if (state && state->event.state.state == STATE_UNKNOWN)
			return 0;
		return set_state(checkpoint, event->host, event->tid, runnable);
	case EVENT_FORK:
		return set_state(checkpoint, event->host, event->tid, runnable);
	case EVENT_THREAD_STATE:
		return set(checkpoint, TOPIC_STATE, event->tid, event);
	case EVENT_SLICE_BEGIN:
	case EVENT_SLICE_END:
		return follow_slice(checkpoint, event);
	case EVENT_COUNTER:
		return set(checkpoint, TOPIC_COUNTER, event->counter.name->id, event);
	case EVENT_PROCESS:
		return set(checkpoint, TOPIC_PROCESS, event->tid, event);
	case EVENT_THREAD:
		return follow_thread(checkpoint, event);
	case EVENT_THREAD_END:
		forget_thread(checkpoint, event->host, event->tid);
		return 0;
	case EVENT_IRQ_BEGIN:
		return set(checkpoint, TOPIC_IRQ, event->cpu * 2U + event->irq.soft, event);
	case EVENT_IRQ_END:
		pop(checkpoint, TOPIC_IRQ, event->host, event->cpu * 2U + event->irq.soft);
		return 0;
	case EVENT_CPU_FREQUENCY:
		return set(checkpoint, TOPIC_FREQUENCY, event->cpu, event);
	case EVENT_GAP_BEGIN:
		return push(checkpoint, TOPIC_GAP, event->cpu, event);
	case EVENT_GAP_END:
		pop(checkpoint, TOPIC_GAP, event->host, event->cpu);
		return 0;
	case EVENT_CLOCKS:
		return set(checkpoint, TOPIC_CLOCKS, 0, event);
	case EVENT_APP_TRACK:
		return set(checkpoint, TOPIC_TRACK, event->track->id, event);
	case EVENT_APP:
		return follow_app(checkpoint, event);
	default:
		return 0;
	}
}

uint64_t checkpoint__start(const struct checkpoint *checkpoint, uint64_t ts)
{
	/* The writer needs a nanosecond before a CPU's first switch. */
	return ts - MIN(ts, checkpoint->count + 2);
}

static int compare_facts(const void *left, const void *right)
{
	const struct fact *a = *(struct fact *const *)left, *b = *(struct fact *const *)right;

	return a->topic != b->topic ? a->topic - b->topic
				    : (a->serial > b->serial) - (a->serial < b->serial);
}

static int replay_slice(struct event event, const struct sink *sink)
{
	struct arg args[MAX_ARGS];
	uint8_t count = 0;

	for (uint8_t i = 0; i < event.slice.arg_count && count < MAX_ARGS - 1; i++)
		if (event.slice.args[i].key != &known_names[NAME_BEGAN])
			args[count++] = event.slice.args[i];
	args[count++] = arg__text(NAME_BEGAN, "before this piece");
	event.slice.args = args;
	event.slice.arg_count = count;
	return sink__put(sink, &event);
}

static int replay_fact(struct event event, const struct sink *sink)
{
	struct app_event app;

	if (event.kind == EVENT_SLICE_BEGIN)
		return replay_slice(event, sink);
	if (event.kind == EVENT_THREAD_STATE && event.state.state == STATE_UNKNOWN)
		return 0;
	if (event.kind == EVENT_CLOCKS) {
		uint64_t passed = event.ts - event.clocks.boot_ns;

		event.clocks.boot_ns += passed;
		event.clocks.monotonic_ns += passed;
		event.clocks.realtime_ns += passed;
	} else if (event.kind == EVENT_APP) {
		app = *event.app;
		app.at_ns = event.ts;
		/* They may name data that their sequence has dropped since. */
		if (app.type != APP_PACKET)
			app.native.size = app.sequence = 0;
		event.app = &app;
	}
	return sink__put(sink, &event);
}

int checkpoint__replay(const struct checkpoint *checkpoint, uint64_t ts, const struct sink *sink)
{
	AUTO_FREE const struct fact **facts = calloc(checkpoint->count + 1, sizeof(struct fact *));
	uint64_t next_ts = checkpoint__start(checkpoint, ts) + 1;
	const struct fact *fact;
	size_t count = 0;
	int error = 0;

	if (!facts)
		return log__out_of_memory();
	idmap__for_each (&checkpoint->facts, fact)
		for (; fact; fact = fact->below)
			facts[count++] = fact;
	qsort(facts, count, sizeof(struct fact *), compare_facts);
	for (size_t i = 0; i < count && !error; i++) {
		struct event event = facts[i]->event;

		event.ts = next_ts++;
		error = replay_fact(event, sink);
	}
	return error;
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
	checkpoint->count = 0;
}
