#include "formats/perfetto/write/task_packets.h"

#include <errno.h>
#include <limits.h>

#include "base/log.h"
#include "formats/perfetto/schema.h"

#define TIDS_PER_WORD (sizeof(uintptr_t) * CHAR_BIT)

enum perfetto_task_state {
	PERFETTO_RUNNABLE = 2,
	PERFETTO_SLEEPING = 4,
	PERFETTO_UNINTERRUPTIBLE = 5,
	PERFETTO_STOPPED = 6,
};

struct written_process {
	bool is_described;
	uint64_t first_ts, track;
};

struct state_slot task_packets__claim(struct state *state)
{
	return state__claim(state,
			    (struct slot_sizes){ .process = sizeof(struct written_process),
						 .thread = sizeof(struct written_thread) },
			    SLICES_IGNORED);
}

struct task_packets task_packets__init(struct state *state, struct state_slot slot, uint16_t host)
{
	return (struct task_packets){ .state = state, .slot = slot, .host = host };
}

static struct written_process *find_process(const struct task_packets *tasks, uint32_t pid)
{
	return slot_of(state__process(tasks->state, tasks->host, pid), tasks->slot.process);
}

static int append_tree(Pf__Packet *packet, Pf__Process *process, Pf__Thread *thread,
		       struct buffer *out)
{
	Pf__ProcessTree tree = PF__PROCESS_TREE__INIT;
	int error;

	tree.n_processes = process != NULL;
	tree.processes = &process;
	tree.n_threads = thread != NULL;
	tree.threads = &thread;
	packet->process_tree = &tree;
	error = schema__append_packet(out, packet);
	packet->process_tree = NULL;
	return error;
}

/*
 * Perfetto looks the parent up by pid as of the packet's time, and once the parent has died that
 * makes a ghost or splits the child in two. So a later word on a process is stamped like its first.
 */
int task_packets__process(struct task_packets *tasks, const struct event *event, struct buffer *out)
{
	struct written_process *written = find_process(tasks, event->tid);
	const struct process_info *info = event->process;
	Pf__Process process = PF__PROCESS__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);

	if (written->is_described) {
		packet.timestamp = written->first_ts;
		PB_SET(packet, noticed_ns, event->ts);
	} else {
		written->is_described = true;
		written->first_ts = event->ts;
	}
	PB_SET(process, pid, (int32_t)event->tid);
	PB_SET(process, ppid, (int32_t)info->ppid);
	PB_SET(process, uid, (int32_t)info->uid);
	PB_SET(process, start_ns, info->start_ns);
	process.n_cmdline = info->argc;
	process.cmdline = (char **)info->argv;
	process.n_nested_pids = info->nested.count;
	process.nested_pids = (int32_t *)info->nested.ids;
	process.has_is_kernel = process.is_kernel = info->is_kernel;
	process.has_cmdline_is_name = process.cmdline_is_name = info->argv_is_name;
	process.exe = (char *)info->exe;
	process.has_rank = info->rank.is_known;
	process.rank = info->rank.number;
	process.has_is_command = process.is_command = info->is_command;
	return append_tree(&packet, &process, NULL, out);
}

/* Renames come this way too: a task_rename event would replace the process's name with 15 bytes. */
int task_packets__thread(struct task_packets *tasks, const struct event *event, struct buffer *out)
{
	struct written_thread *written =
		task_packets__of(tasks, state__thread(tasks->state, tasks->host, event->tid));
	const struct thread_info *info = event->thread;
	Pf__Thread thread = PF__THREAD__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);

	if (!written->is_described)
		written->first_ts = event->ts;
	written->is_described = true;
	written->memo = (struct name_memo){ 0 };
	PB_SET(thread, tid, (int32_t)event->tid);
	PB_SET(thread, pid, (int32_t)info->pid);
	PB_SET(thread, start_ns, info->start_ns);
	if (info->kernel_tid != event->tid)
		PB_SET(thread, kernel_tid, info->kernel_tid);
	thread.name = (char *)info->name;
	thread.n_nested_tids = info->nested.count;
	thread.nested_tids = (int32_t *)info->nested.ids;
	thread.has_untraced = thread.untraced = !info->traced;
	return append_tree(&packet, NULL, &thread, out);
}

/* Perfetto takes nothing after "dead", and a dead leader comes back if another thread execs. */
static enum perfetto_task_state nearest_state(enum thread_state state)
{
	switch (state) {
	case STATE_RUNNABLE:
	case STATE_PREEMPTED:
		return PERFETTO_RUNNABLE;
	case STATE_UNINTERRUPTIBLE:
		return PERFETTO_UNINTERRUPTIBLE;
	case STATE_STOPPED:
	case STATE_TRACED:
		return PERFETTO_STOPPED;
	default:
		return PERFETTO_SLEEPING;
	}
}

/* A switch could set the state too, but would show the thread on a CPU where it never ran. */
int task_packets__state(struct task_packets *tasks, const struct event *event, struct buffer *out)
{
	struct live_thread *thread = state__thread(tasks->state, tasks->host, event->tid);
	Pf__TaskState state = PF__TASK_STATE__INIT;
	Pf__Packet packet = schema__plain_packet(event->ts);

	state.name = thread ? thread->info.name : NULL;
	PB_SET(state, tid, event->tid);
	PB_SET(state, state, nearest_state(event->state.state));
	PB_SET(state, exact_state, (uint32_t)schema__kernel_state(event->state.state));
	PB_SET(state, detail, schema__detail(&event->state, VACANT_UNTRACED));
	packet.task_state = &state;
	return schema__append_packet(out, &packet);
}

/* Perfetto binds a track to one thread for good, so a reused tid needs another. */
static int choose_track(struct task_packets *tasks, uint32_t tid, uint64_t *track)
{
	uintptr_t bit = (uintptr_t)1 << tid % TIDS_PER_WORD;
	uintptr_t word = (uintptr_t)idmap__get(&tasks->tids_of_round, tid / TIDS_PER_WORD);

	if (word & bit) {
		idmap__clear(&tasks->tids_of_round, NULL);
		tasks->tid_round++;
		word = 0;
	}
	if (idmap__put(&tasks->tids_of_round, tid / TIDS_PER_WORD, (void *)(word | bit)))
		return log__out_of_memory();
	*track = tasks->tid_round << TRACK_TID_BITS | tid;
	return 0;
}

static int add_track(struct task_packets *tasks, const struct live_thread *live, struct buffer *out)
{
	struct written_thread *written = task_packets__of(tasks, live);
	Pf__ThreadDescriptor thread = PF__THREAD_DESCRIPTOR__INIT;
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet = schema__plain_packet(written->first_ts);
	int error = choose_track(tasks, live->tid & MAX_TID, &written->track);

	if (error)
		return error;
	written->has_track = true;
	PB_SET(thread, pid, (int32_t)(live->is_described ? live->info.pid : live->tid));
	PB_SET(thread, tid, live->tid);
	PB_SET(descriptor, uuid, written->track);
	descriptor.thread = &thread;
	packet.track_descriptor = &descriptor;
	return schema__append_packet(out, &packet);
}

int task_packets__thread_track(struct task_packets *tasks, uint32_t tid, uint64_t ts,
			       uint64_t *track, struct buffer *out)
{
	const struct live_thread *thread = state__need_thread(tasks->state, tasks->host, tid);
	const struct written_thread *written = task_packets__of(tasks, thread);
	const struct thread_info unnamed = { .pid = tid, .kernel_tid = tid };
	int error = 0;

	if (!thread)
		return log__out_of_memory();
	/* A damaged trace may have lost the chunk that named it. */
	if (!written->is_described)
		error = task_packets__thread(
			tasks, &(struct event){ .ts = ts, .tid = tid, .thread = &unnamed }, out);
	if (!error && !written->has_track)
		error = add_track(tasks, thread, out);
	*track = written->track;
	return error;
}

int task_packets__track_of_process(struct task_packets *tasks, const struct live_process *live,
				   uint64_t *track, struct buffer *out)
{
	struct written_process *written = slot_of(live, tasks->slot.process);
	Pf__ProcessDescriptor process = PF__PROCESS_DESCRIPTOR__INIT;
	Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
	Pf__Packet packet;

	*track = written ? written->track : 0;
	if (!written || *track)
		return 0;
	*track = written->track = TRACK_PROCESS(++tasks->process_tracks);
	PB_SET(process, pid, (int32_t)live->pid);
	PB_SET(descriptor, uuid, *track);
	descriptor.process = &process;
	packet = schema__plain_packet(written->first_ts);
	packet.track_descriptor = &descriptor;
	return schema__append_packet(out, &packet);
}

int task_packets__process_track(struct task_packets *tasks, uint32_t pid, uint64_t *track,
				struct buffer *out)
{
	return task_packets__track_of_process(tasks, state__process(tasks->state, tasks->host, pid),
					      track, out);
}

void task_packets__free(struct task_packets *tasks)
{
	idmap__clear(&tasks->tids_of_round, NULL);
}
