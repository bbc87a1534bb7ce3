#include "analysis/path/turns.h"

#include "analysis/path/replies.h"
#include "analysis/path/rules.h"
#include "model/joins.h"

/* A wake-up that came longer before a block is not for that block. */
#define EARLY_WAKE_NS NS_PER_MS
#define MAX_HOLDER_DEPTH 16

static void leave_lock_queue(struct path_builder *builder, struct followed_thread *thread)
{
	if (thread->lock_key)
		thread->next.waker = lock_queues__leave(&builder->lock_queues, builder->graph,
							thread->lock_key, &thread->next);
	thread->lock_key = 0;
}

/* Adds the turn that it has been waiting for. */
static void add_next(struct path_builder *builder, struct followed_thread *thread, uint64_t ts)
{
	if (thread->is_blocked)
		thread->next.woken_ns = ts;
	leave_lock_queue(builder, thread);
	thread->is_blocked = false;
	thread->next.running_ns = ts;
	thread->next.thread = thread->id;
	thread->next.previous = thread->turn;
	thread->turn = graph__add_turn(builder->graph, &thread->next);
	if (thread->next.part == PART_INPUT)
		thread->input_turn = thread->turn;
	if (thread->next_is_unexplained)
		thread->unexplained_turn = thread->turn;
	thread->next_is_unexplained = false;
}

void turns__kill(struct path_builder *builder, struct followed_process *process,
		 const struct followed_thread *killer)
{
	if (!process->kill.turn && killer->is_on_cpu)
		process->kill = (struct kill){ builder->now, killer->id, killer->turn };
}

/*
 * A kill wakes no thread that is running or runnable, yet such a thread may die last and wake the
 * parent. This gives it the edge that it lacks.
 */
static NEVER_INLINE void add_kill(struct path_builder *builder, struct followed_thread *thread)
{
	const struct kill *kill = &thread->process->kill;
	uint64_t since = thread->is_on_cpu ? thread->on_cpu_ns : thread->next.woken_ns;

	thread->heeded_kill_ns = kill->ts;
	if (kill->thread == thread->id || thread->is_blocked || since >= kill->ts)
		return;
	if (!thread->is_on_cpu)
		add_next(builder, thread, kill->ts);
	thread->next = (struct turn){ .blocked_ns = kill->ts,
				      .woken_ns = kill->ts,
				      .waker = kill->turn,
				      .part = PART_OTHER,
				      .rule = RULE_KILL };
	if (thread->is_on_cpu)
		add_next(builder, thread, kill->ts);
}

static void heed_kill(struct path_builder *builder, struct followed_thread *thread)
{
	if (thread->process->kill.turn && thread->heeded_kill_ns != thread->process->kill.ts)
		add_kill(builder, thread);
}

static void leave_cpu(struct path_builder *builder, struct followed_thread *thread)
{
	if (!thread->is_on_cpu)
		return;
	thread->is_on_cpu = false;
	thread->ran_ns += builder->now - thread->on_cpu_ns;
	if (!thread->is_kernel)
		parallelism__add(&builder->survey->parallelism, BUSY_CPUS,
				 (struct time_range){ thread->on_cpu_ns, builder->now });
}

void turns__begin_wait(struct path_builder *builder, struct followed_thread *thread,
		       const struct blocking *blocking)
{
	const struct resource *resource = blocking->resource;
	uint64_t now = builder->now;

	if (!thread->is_on_cpu && thread->next.blocked_ns && !thread->is_dead)
		add_next(builder, thread, now);
	leave_cpu(builder, thread);
	thread->is_dead = blocking__is_death(blocking);
	thread->died_ns = now;
	thread->is_blocked = !blocking__is_runnable(blocking);
	thread->next =
		(struct turn){ .blocked_ns = now, .woken_ns = now, .part = part__of(blocking) };
	if (!thread->is_blocked)
		return;
	/* Python takes the GIL between a poll and its read. */
	if (!rules__is_lock(resource))
		thread->unexplained_turn = 0;
	if (rules__is_rest(blocking))
		thread->rested_ns = now;
	thread->next.resource = blocking->state == STATE_UNKNOWN
					? builder->graph->no_cause
					: graph__add_resource(builder->graph, resource);
	thread->awaits_peer = rules__is_peer(resource) && !resource->brings_work;
	if (rules__is_lock(resource)) {
		thread->lock_key = resource->key;
		lock_queues__join(&builder->lock_queues, resource->key, blocking->holder_tid);
	}
}

static struct waking_thread find_waker(struct path_builder *builder, uint16_t host, uint32_t tid)
{
	struct followed_thread *thread =
		tid ? builder__of(builder, state__thread(builder->state, host, tid)) : NULL;
	struct waking_thread waker = { thread, thread ? thread->id : 0, 0 };

	/* A kernel thread only passes on what a device has done. */
	if (thread && thread->is_traced && !thread->is_kernel && thread->is_on_cpu) {
		heed_kill(builder, thread);
		waker.turn = thread->turn;
	}
	return waker;
}

static void choose_edge(struct path_builder *builder, struct followed_thread *thread,
			const struct wake_up *wake_up, struct waking_thread waker)
{
	const struct wait *wait = wake_up->wait;
	bool is_peer = rules__is_peer(wait->blocking.resource);
	bool is_untraced = waker.thread && (!waker.thread->is_traced || waker.thread->is_kernel);

	if (waker.turn) {
		thread->next.rule = rules__choose(wake_up);
		thread->next.waker = waker.turn;
	} else if (is_untraced) {
		thread->next.rule = RULE_UNTRACED;
		thread->next.waker = waker.id;
	} else if (wait->waker.cause == CAUSE_TIMER) {
		thread->next.rule = RULE_TIMED_OUT;
	}
	thread->next_is_unexplained = is_peer && !waker.turn && wait->waker.cause != CAUSE_TIMER;
	if (thread->next_is_unexplained)
		thread->unexplained_rule = rules__choose(wake_up);
	if (thread->next.rule != RULE_OTHER_WORK)
		thread->next.resource =
			graph__add_resource(builder->graph, wait->blocking.resource);
}

/*
 * Leads a reply through a turn that tells when it was asked for, if it was one of several that were
 * due at once: in an event loop, or because the thread has waited for another since it asked.
 */
static void follow_request(struct path_builder *builder, struct followed_thread *thread,
			   struct followed_thread *waker)
{
	struct turn *wait = &thread->next;
	uint64_t asked_ns = wait->rule == RULE_REPLY ? askers__when(&waker->askers, thread->id) : 0;

	if (wait->rule == RULE_ARRIVAL || wait->rule == RULE_OTHER_WORK)
		thread->askers = askers__pass_on(&waker->askers, waker->id, wait->woken_ns);
	if (!asked_ns)
		return;
	waker->askers = (struct askers){ 0 };
	thread->serves_many |= thread->was_polling && asked_ns < thread->unblocked_ns;
	if (thread->was_polling || asked_ns < thread->replied_ns)
		wait->waker = graph__add_turn(builder->graph,
					      &(struct turn){ .blocked_ns = asked_ns,
							      .woken_ns = wait->woken_ns,
							      .running_ns = wait->woken_ns,
							      .waker = wait->waker,
							      .rule = RULE_ARRIVAL });
}

/*
 * A thread that waits for Python's GIL times out, asks for it, and may then find it free with no
 * wake-up. So the holder is followed up to each timeout.
 */
static void follow_gil(struct path_builder *builder, uint16_t host, struct followed_thread *thread)
{
	uint32_t tid = lock_queues__holder(&builder->lock_queues, thread->lock_key);
	const struct followed_thread *holder = builder__traced(builder, host, tid);
	uint32_t position;

	if (thread->next.rule != RULE_TIMED_OUT) {
		lock_queues__forget_holder(&builder->lock_queues, thread->lock_key);
		return;
	}
	if (!holder || holder == thread || holder->is_dead)
		return;
	position = turns__position(builder, state__thread(builder->state, host, tid));
	if (position) {
		thread->next.rule = RULE_HOLDER;
		thread->next.waker = position;
	}
}

static uint32_t add_resource(struct path_builder *builder, uint16_t host, const struct wait *wait)
{
	union resource_space space;

	return graph__add_resource(builder->graph,
				   joins__renamed(builder->state, host, &wait->blocking, &space));
}

/* The wait is the state's latest. */
static void end_wait(struct path_builder *builder, uint16_t host, struct followed_thread *thread,
		     struct waking_thread waker)
{
	const struct wait *wait = &builder->state->ended_wait;
	const struct resource *resource = wait->blocking.resource;

	if (builder->survey->headers[host].mistakes_wakers && !rules__needs_a_thread(wait))
		waker = (struct waking_thread){ 0 };
	choose_edge(builder, thread,
		    &(struct wake_up){ thread, waker.thread, wait, thread->next.woken_ns,
				       builder->hosts[host].has_all_calls },
		    waker);
	if (resource__is(resource, RESOURCE_JOIN))
		thread->next.resource = add_resource(builder, host, wait);
	if (resource__is(resource, RESOURCE_GIL))
		follow_gil(builder, host, thread);
	if (resource__is(resource, RESOURCE_FUTEX))
		thread->futex_key = resource->key;
	if (waker.thread && waker.turn) {
		follow_request(builder, thread, waker.thread);
		replies__waking(builder, waker.thread, thread, resource);
	}
	thread->serves_many |= thread->next.rule == RULE_OTHER_WORK;
	thread->unblocked_ns = thread->next.woken_ns;
	if (thread->next.rule == RULE_REPLY)
		thread->replied_ns = thread->next.woken_ns;
	if (!rules__is_rest(&wait->blocking))
		return;
	thread->busy_since_ns = thread->next.woken_ns;
	thread->roused_by = waker.id;
	if (waker.id)
		thread->roused_ns = thread->next.woken_ns;
}

void turns__waking(struct path_builder *builder, const struct event *event)
{
	struct followed_thread *thread = builder__traced(builder, event->host, event->tid);
	struct waking_thread waker = find_waker(builder, event->host, waker__of(event).tid);

	if (!thread)
		return;
	if (event->waking.cause == CAUSE_DEATH && waker.turn)
		turns__kill(builder, thread->process, waker.thread);
	if (thread->is_on_cpu) {
		thread->early_waker = (struct waking_thread){ .id = waker.id, .turn = waker.turn };
		thread->early_wake_ns = builder->now;
	}
	if (!thread->is_blocked || thread->is_dead)
		return;
	thread->is_blocked = false;
	thread->next.woken_ns = builder->now;
	thread->was_polling =
		event->waking.resource && event->waking.resource->kind != RESOURCE_QUOTA;
	if (thread->next.part == PART_INPUT)
		thread->loop.waker_key = thread->was_polling ? event->waking.resource->key : 0;
	if (builder->state->waiter)
		end_wait(builder, event->host, thread, waker);
	leave_lock_queue(builder, thread);
}

/* It runs again, and no wake-up was seen since it blocked. */
static void end_unwoken_wait(struct path_builder *builder, uint16_t host,
			     struct followed_thread *thread)
{
	struct waking_thread waker = { 0 };

	thread->is_blocked = false;
	thread->next.woken_ns = builder->now;
	if (thread->early_wake_ns &&
	    thread->next.blocked_ns - thread->early_wake_ns < EARLY_WAKE_NS) {
		thread->next.blocked_ns = thread->next.woken_ns = thread->early_wake_ns;
		waker = thread->early_waker;
	}
	if (builder->state->waiter && !blocking__is_runnable(&builder->state->ended_wait.blocking))
		end_wait(builder, host, thread, waker);
}

/* Throttling is a wait of its own, which may follow another. */
static void begin_throttling(struct path_builder *builder, struct followed_thread *thread,
			     const struct wait *wait)
{
	uint64_t since = MAX(wait->begin_ns, thread->next.woken_ns);

	add_next(builder, thread, since);
	thread->next = (struct turn){
		.blocked_ns = since,
		.woken_ns = builder->now,
		.resource = graph__add_resource(builder->graph, wait->blocking.resource),
		.part = PART_RUNNABLE,
	};
}

static void run(struct path_builder *builder, uint16_t host, struct followed_thread *thread,
		uint32_t cpu_before)
{
	const struct wait *wait = builder->state->waiter ? &builder->state->ended_wait : NULL;

	/* It was never seen to leave the CPU that it had, or was never seen at all. */
	if (thread->is_on_cpu || !thread->next.blocked_ns)
		turns__begin_wait(builder, thread, &(struct blocking){ .state = STATE_RUNNABLE });
	if (thread->is_blocked)
		end_unwoken_wait(builder, host, thread);
	if (wait && blocking__is_runnable(&wait->blocking))
		begin_throttling(builder, thread, wait);
	heed_kill(builder, thread);
	thread->next.cpu_before = cpu_before;
	add_next(builder, thread, builder->now);
	thread->is_on_cpu = true;
	thread->is_dead = false;
	thread->on_cpu_ns = builder->now;
	thread->early_wake_ns = 0;
}

static void switch_out(struct path_builder *builder, const struct event *event,
		       struct followed_thread *thread)
{
	const struct blocking *blocking = &event->switched.prev;
	struct followed_process *process = thread->process;

	/* A killed thread never sleeps again, so it was an exec, or the main thread left alone. */
	if (blocking->state == STATE_SLEEPING)
		process->kill.turn = 0;
	heed_kill(builder, thread);
	/* With no syscalls to tell, the end of a main thread is taken for that of its process. */
	if (blocking__is_death(blocking) && event->tid == process->pid &&
	    !builder->hosts[event->host].has_all_calls)
		turns__kill(builder, process, thread);
	turns__begin_wait(builder, thread, blocking);
}

void turns__switch(struct path_builder *builder, const struct event *event)
{
	struct followed_thread *prev = builder__traced(builder, event->host, event->tid);
	struct followed_thread *next =
		builder__traced(builder, event->host, event->switched.next_tid);
	struct followed_cpu *cpu = vector__reach(&builder->hosts[event->host].cpus, event->cpu);

	graph__check_memory(builder->graph, !cpu);
	if (!cpu)
		return;
	if (prev)
		switch_out(builder, event, prev);
	if (next && resource__is(event->switched.prev.resource, RESOURCE_CPU))
		cpu->turn = graph__add_turn(builder->graph,
					    &(struct turn){ .running_ns = cpu->switched_ns,
							    .cpu_before = cpu->last_turn });
	if (next)
		run(builder, event->host, next, cpu->turn);
	cpu->last_turn = cpu->turn;
	cpu->turn = next ? next->turn : 0;
	cpu->switched_ns = builder->now;
}

void turns__fork(struct path_builder *builder, const struct event *event)
{
	struct followed_thread *thread =
		builder__of(builder, state__thread(builder->state, event->host, event->tid));
	const struct followed_thread *creator =
		builder__traced(builder, event->host, event->fork.creator_tid);

	if (thread->next.blocked_ns)
		return;
	thread->next = (struct turn){ .blocked_ns = builder->now, .woken_ns = builder->now };
	thread->busy_since_ns = thread->roused_ns = builder->now;
	if (creator && creator->is_on_cpu) {
		thread->next.rule = RULE_BIRTH;
		thread->next.waker = creator->turn;
		thread->roused_by = creator->id;
		thread->askers = askers__pass_on(&creator->askers, creator->id, builder->now);
	}
}

/* What it is waiting for so far. The thread's own chain of turns does not lead through this. */
static struct turn unfinished_turn(struct path_builder *builder, const struct live_thread *live)
{
	const struct followed_thread *thread = builder__of(builder, live);
	const struct wait *wait = &live->waits.current;
	struct turn turn = thread->next;

	turn.thread = thread->id;
	turn.previous = thread->turn;
	turn.running_ns = builder->now;
	if (thread->is_blocked)
		turn.woken_ns = builder->now;
	if (thread->is_blocked && live->waits.is_waiting)
		turn.resource = add_resource(builder, live->host, wait);
	return turn;
}

static const struct live_thread *holder_of(const struct path_builder *builder,
					   const struct live_thread *live)
{
	uint32_t tid = live->waits.is_waiting ? live->waits.current.blocking.holder_tid : 0;
	const struct followed_thread *holder = builder__traced(builder, live->host, tid);

	return holder && !holder->is_dead ? state__thread(builder->state, live->host, tid) : NULL;
}

static bool is_in(const struct live_thread **chain, size_t count, const struct live_thread *live)
{
	while (count--)
		if (chain[count] == live)
			return true;
	return false;
}

/* A wait that has not ended has no waker, so its holder stands in. */
uint32_t turns__position(struct path_builder *builder, const struct live_thread *live)
{
	const struct live_thread *chain[MAX_HOLDER_DEPTH];
	uint32_t position = 0;
	size_t count = 0;

	for (; live && count < MAX_HOLDER_DEPTH && !is_in(chain, count, live);
	     live = holder_of(builder, live))
		chain[count++] = live;
	while (count--) {
		const struct followed_thread *thread = builder__of(builder, chain[count]);
		struct turn turn;

		if (thread->is_on_cpu || !thread->next.blocked_ns) {
			position = thread->turn;
			continue;
		}
		turn = unfinished_turn(builder, chain[count]);
		if (position && thread->is_blocked) {
			turn.waker = position;
			turn.rule = rules__is_lock(chain[count]->waits.current.blocking.resource)
					    ? RULE_HOLDER
					    : RULE_ARRIVAL;
		}
		position = graph__add_turn(builder->graph, &turn);
	}
	return position;
}
