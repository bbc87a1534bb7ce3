#include "formats/chrome/write/tasks.h"

#include "formats/lifetimes.h"
#include "model/joins.h"
#include "model/wait_slice.h"

#define STATE_TRACK_NAME "State"
#define STATE_CATEGORY "thread_state"

/* A thread that has died has no state to show. */
static const char *const state_names[STATE_UNKNOWN + 1] = {
	[STATE_RUNNABLE] = "Runnable", [STATE_PREEMPTED] = "Runnable (Preempted)",
	[STATE_SLEEPING] = "Sleeping", [STATE_UNINTERRUPTIBLE] = "Uninterruptible Sleep",
	[STATE_STOPPED] = "Stopped",   [STATE_TRACED] = "Traced",
	[STATE_PARKED] = "Parked",     [STATE_IDLE] = "Idle",
	[STATE_UNKNOWN] = "Unknown",
};

/* A state is written when it ends, since a new thread has one before it has a process. */
struct stretch {
	uint64_t begin_ns;
	uint32_t waker_tid;
	uint16_t cpu;
	uint8_t state, wait; /* off the CPU */
	bool is_set, is_running, io_wait, began_earlier;
};

struct thread_rows {
	struct row slices, states, waits;
	struct stretch stretch;
};

struct task_rows task_rows__init(struct chrome_rows *rows, struct state *state)
{
	struct slot_sizes sizes = { .thread = sizeof(struct thread_rows) };

	state__follow_waits(state);
	return (struct task_rows){
		.rows = rows,
		.state = state,
		.slot = state__claim(state, sizes, SLICES_IGNORED),
		.lifetime_slot = lifetimes__claim(state),
	};
}

const struct live_thread *task_rows__thread(const struct task_rows *tasks, uint16_t host,
					    uint32_t tid)
{
	const struct live_thread *thread = state__thread(tasks->state, host, tid);

	return thread && thread->is_described ? thread : NULL;
}

static struct thread_rows *rows_of(const struct task_rows *tasks, const struct live_thread *thread)
{
	return slot_of(thread, tasks->slot.thread);
}

struct row *task_rows__slices(const struct task_rows *tasks, const struct live_thread *thread)
{
	return thread ? &rows_of(tasks, thread)->slices : NULL;
}

/* A posing row cannot hang under its thread, so its title names that. It is made if need be. */
static void name_row(struct task_rows *tasks, const struct live_thread *thread, struct row *row,
		     const char *what)
{
	char title[THREAD_NAME_SIZE + 32];

	snprintf(title, sizeof(title), "%s %u: %s", thread->info.name, thread->tid, what);
	if (row->ids.tid)
		chrome_file__name(&tasks->rows->file, "thread_name", row->ids, title);
	else
		row->ids = chrome_rows__pose(tasks->rows, rows_of(tasks, thread)->slices.ids.pid,
					     title);
}

static void put_wait(struct task_rows *tasks, const struct live_thread *thread,
		     const struct wait *wait, uint64_t end_ns)
{
	struct thread_rows *own = rows_of(tasks, thread);
	struct json *json = &tasks->rows->file.json;
	union resource_space space;
	struct wait_slice slice;

	if (!thread || !thread->is_described || !wait__is_long(wait, end_ns))
		return;
	if (!own->waits.ids.tid)
		name_row(tasks, thread, &own->waits, WAIT_TRACK_NAME);
	wait_slice__of(&slice, tasks->state, thread, wait);
	chrome_rows__begin_event(
		tasks->rows, &own->waits, APP_BEGIN, wait->begin_ns,
		joins__renamed(tasks->state, thread->host, &wait->blocking, &space)->name);
	json__text(json, "cat", WAIT_CATEGORY);
	json__object(json, "args");
	for (uint8_t i = 0; i < slice.note_count; i++)
		json__text(json, slice.notes[i].key, slice.notes[i].text);
	json__end_object(json);
	chrome_file__end(&tasks->rows->file);
	chrome_rows__put_edge(tasks->rows, &own->waits, APP_END, end_ns, NULL);
}

static void add_state_notes(struct drawn_slice *slice, const struct stretch *stretch)
{
	bool is_asleep = !stretch->is_running && (stretch->state == STATE_SLEEPING ||
						  stretch->state == STATE_UNINTERRUPTIBLE);

	if (stretch->is_running)
		drawn_slice__add_number(slice, "cpu", stretch->cpu);
	if (is_asleep)
		drawn_slice__add_text(slice, "wait", wait_names[stretch->wait]);
	if (stretch->io_wait)
		drawn_slice__add_number(slice, "io_wait", 1);
	if (stretch->waker_tid)
		drawn_slice__add_number(slice, "waker_tid", stretch->waker_tid);
	if (stretch->began_earlier)
		drawn_slice__add_text(slice, "began", "earlier");
}

static void end_state(struct task_rows *tasks, const struct live_thread *thread, uint64_t end_ns)
{
	struct thread_rows *own = rows_of(tasks, thread);
	const struct stretch *stretch = &own->stretch;
	const char *name = stretch->is_running ? "Running" : state_names[stretch->state];
	struct drawn_slice slice = { .begin_ns = stretch->begin_ns,
				     .end_ns = end_ns,
				     .category = STATE_CATEGORY };

	if (!stretch->is_set || !name || !thread->is_described)
		return;
	if (!own->states.ids.tid)
		name_row(tasks, thread, &own->states, STATE_TRACK_NAME);
	snprintf(slice.name, sizeof(slice.name), "%s", name);
	add_state_notes(&slice, stretch);
	chrome_rows__put_drawn(tasks->rows, &own->states, &slice);
}

static void change_state(struct task_rows *tasks, const struct event *event, uint32_t tid,
			 struct stretch next)
{
	const struct live_thread *thread =
		tid ? state__thread(tasks->state, event->host, tid) : NULL;

	if (!thread)
		return;
	end_state(tasks, thread, event->ts);
	next.is_set = true;
	next.begin_ns = event->ts;
	rows_of(tasks, thread)->stretch = next;
}

static struct stretch off_cpu(const struct blocking *blocking)
{
	return (struct stretch){ .state = blocking->state,
				 .wait = blocking->wait,
				 .io_wait = blocking->io_wait };
}

void task_rows__on_switch(struct task_rows *tasks, const struct event *event)
{
	change_state(tasks, event, event->tid, off_cpu(&event->switched.prev));
	change_state(tasks, event, event->switched.next_tid,
		     (struct stretch){ .is_running = true, .cpu = event->cpu });
	put_wait(tasks, tasks->state->waiter, &tasks->state->ended_wait, event->ts);
}

/* As in Perfetto, a wake-up changes nothing for a thread that runs or has been woken already. */
void task_rows__on_waking(struct task_rows *tasks, const struct event *event)
{
	const struct thread_rows *own =
		rows_of(tasks, state__thread(tasks->state, event->host, event->tid));
	bool is_awake = own && own->stretch.is_set &&
			(own->stretch.is_running || own->stretch.state == STATE_RUNNABLE);

	if (!is_awake)
		change_state(tasks, event, event->tid,
			     (struct stretch){ .state = STATE_RUNNABLE,
					       .waker_tid = waker__of(event).tid });
	put_wait(tasks, tasks->state->waiter, &tasks->state->ended_wait, event->ts);
}

void task_rows__on_found_state(struct task_rows *tasks, const struct event *event)
{
	struct stretch found = off_cpu(&event->state);

	found.began_earlier = event->state.state != STATE_UNKNOWN;
	change_state(tasks, event, event->tid, found);
}

static struct lifetimes lifetimes_of(const struct task_rows *tasks, size_t host)
{
	return lifetimes__init(tasks->state, tasks->lifetime_slot, &tasks->rows->headers[host]);
}

static void put_lifetime(struct task_rows *tasks, const struct lifetime *lifetime)
{
	uint64_t pid = chrome_rows__id(lifetime->process->host, lifetime->process->pid);
	struct row row = { .ids = chrome_rows__pose(tasks->rows, pid, LIFETIME_TRACK_NAME) };

	chrome_rows__put_drawn(tasks->rows, &row, &lifetime->slice);
}

static void follow_lifetime(struct task_rows *tasks, const struct event *event)
{
	struct lifetimes lifetimes = lifetimes_of(tasks, event->host);
	struct lifetime ended;

	if (lifetimes__follow(&lifetimes, event, &ended))
		put_lifetime(tasks, &ended);
}

void task_rows__on_fork(struct task_rows *tasks, const struct event *event)
{
	change_state(
		tasks, event, event->tid,
		(struct stretch){ .state = STATE_RUNNABLE, .waker_tid = event->fork.creator_tid });
	follow_lifetime(tasks, event);
}

void task_rows__on_thread(struct task_rows *tasks, const struct event *event)
{
	const struct live_thread *thread = task_rows__thread(tasks, event->host, event->tid);
	struct thread_rows *own = rows_of(tasks, thread);

	own->slices.ids = (struct chrome_row){ chrome_rows__id(event->host, event->thread->pid),
					       chrome_rows__id(event->host, event->tid) };
	chrome_file__name(&tasks->rows->file, "thread_name", own->slices.ids, event->thread->name);
	if (own->states.ids.tid)
		name_row(tasks, thread, &own->states, STATE_TRACK_NAME);
	if (own->waits.ids.tid)
		name_row(tasks, thread, &own->waits, WAIT_TRACK_NAME);
	follow_lifetime(tasks, event);
}

void task_rows__on_thread_end(struct task_rows *tasks, const struct event *event)
{
	if (tasks->state->ended_thread)
		end_state(tasks, tasks->state->ended_thread, event->ts);
	follow_lifetime(tasks, event);
}

void task_rows__put_open_waits(struct task_rows *tasks, uint64_t end_ns)
{
	const struct live_thread *thread;

	for (size_t host = 0; host < tasks->state->host_count; host++)
		TAILQ_FOREACH (thread, &tasks->state->hosts[host].threads, link)
			if (thread->waits.is_waiting)
				put_wait(tasks, thread, &thread->waits.current, end_ns);
}

void task_rows__finish(struct task_rows *tasks)
{
	const struct live_process *process;
	const struct live_thread *thread;
	struct lifetime open;

	for (size_t host = 0; host < tasks->state->host_count; host++) {
		struct lifetimes lifetimes = lifetimes_of(tasks, host);

		TAILQ_FOREACH (thread, &tasks->state->hosts[host].threads, link)
			end_state(tasks, thread, STILL_OPEN);
		TAILQ_FOREACH (process, &tasks->state->hosts[host].processes, link)
			if (lifetimes__take_open(&lifetimes, process, &open))
				put_lifetime(tasks, &open);
	}
}
