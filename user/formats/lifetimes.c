#include "formats/lifetimes.h"

#include "base/text.h"

#define LIFETIME_CATEGORY "process"
/* Without scheduling no event tells of a birth, but the description follows it this closely. */
#define NEWBORN_NS NS_PER_MS
/* COMMAND is forked early and held, and then starts this soon after the recording does. */
#define LAUNCH_NS NS_PER_S
#define ELLIPSIS "..."

enum ending {
	ENDING_EXITED,
	ENDING_LEFT,
	ENDING_OUTLIVES_TRACE,
};

struct process_life {
	uint64_t begin_ns;
	uint32_t traced_threads;
	bool is_open, is_born_here;
};

struct thread_life {
	bool is_newborn_leader, is_traced;
};

struct state_slot lifetimes__claim(struct state *state)
{
	/* The state then knows of gaps. */
	state__follow_waits(state);
	return state__claim(state,
			    (struct slot_sizes){ .process = sizeof(struct process_life),
						 .thread = sizeof(struct thread_life) },
			    SLICES_IGNORED);
}

/* Joins `first` and the later arguments, and marks the place where they no longer fit. */
static void join_command(char *out, size_t capacity, const char *first,
			 const struct process_info *info)
{
	size_t room = capacity - strlen(ELLIPSIS), length = 0;

	for (uint32_t i = 0; i < MAX(info->argc, 1); i++) {
		const char *word = i ? info->argv[i] : first;
		bool fits = length + (i > 0) + strlen(word) < room;

		if (i && length + 1 < room)
			out[length++] = ' ';
		length += text__clean_into(out + length, room - length, word);
		if (!fits) {
			memcpy(out + length, ELLIPSIS, sizeof(ELLIPSIS));
			return;
		}
	}
}

/* A slice is narrow, so its name leaves out the program's folder. A title is no path. */
static const char *without_folder(const struct process_info *info)
{
	const char *program = info->argv[0], *slash = strrchr(program, '/');
	bool is_path = !info->argv_is_name && !strchr(program, ' ');

	return is_path && slash && slash[1] ? slash + 1 : program;
}

static bool close_life(const struct lifetimes *lifetimes, const struct live_process *process,
		       enum ending ending, uint64_t end_ns, struct lifetime *lifetime)
{
	struct process_life *life = slot_of(process, lifetimes->slot.process);
	const struct process_info *info = &process->info;
	struct drawn_slice *slice = &lifetime->slice;
	bool was_open = life->is_open;

	life->is_open = false;
	if (!was_open || (!life->is_born_here && ending != ENDING_EXITED))
		return false;
	lifetime->process = process;
	*slice = (struct drawn_slice){ .begin_ns = life->begin_ns,
				       .end_ns = MAX(end_ns, life->begin_ns),
				       .category = LIFETIME_CATEGORY };
	join_command(slice->name, sizeof(slice->name), without_folder(info), info);
	drawn_slice__add_number(slice, "pid", process->pid);
	drawn_slice__add_number(slice, "ppid", info->ppid);
	if (!info->argv_is_name) {
		join_command(lifetime->command, sizeof(lifetime->command), info->argv[0], info);
		drawn_slice__add_text(slice, "command", lifetime->command);
	}
	if (!life->is_born_here)
		drawn_slice__add_text(slice, "began", "earlier");
	if (ending != ENDING_EXITED)
		drawn_slice__add_text(slice, "unfinished",
				      ending == ENDING_LEFT ? "no longer traced" : "still alive");
	if (lifetimes->state->hosts[process->host].last_gap_ns > life->begin_ns)
		drawn_slice__add_text(slice, "doubt", "events were lost meanwhile");
	return true;
}

static bool has_just_begun(const struct lifetimes *lifetimes, const struct process_info *info,
			   uint64_t ts)
{
	if (info->is_command)
		return !lifetimes->is_resumed && ts < lifetimes->start_ns + LAUNCH_NS;
	return info->start_ns > lifetimes->start_ns && ts < info->start_ns + NEWBORN_NS;
}

static void open_life(const struct lifetimes *lifetimes, const struct live_thread *thread,
		      uint64_t ts)
{
	struct process_life *life = slot_of(thread->process, lifetimes->slot.process);
	struct thread_life *own = slot_of(thread, lifetimes->slot.thread);

	life->is_open = true;
	life->is_born_here =
		own->is_newborn_leader || has_just_begun(lifetimes, &thread->process->info, ts);
	/* Perfetto orders by time alone, and must know of the process first. */
	life->begin_ns = ts + 1;
	own->is_newborn_leader = false;
}

/* A process is followed for as long as any of its threads is traced. */
static bool follow_tracing(const struct lifetimes *lifetimes, const struct live_thread *thread,
			   bool is_traced, uint64_t ts, struct lifetime *ended)
{
	struct process_life *life = slot_of(thread->process, lifetimes->slot.process);
	struct thread_life *own = slot_of(thread, lifetimes->slot.thread);
	bool has_exited = thread->process == lifetimes->state->ended_process;

	if (!life || own->is_traced == is_traced)
		return false;
	own->is_traced = is_traced;
	if (is_traced) {
		if (!life->traced_threads++)
			open_life(lifetimes, thread, ts);
		return false;
	}
	return !--life->traced_threads &&
	       close_life(lifetimes, thread->process, has_exited ? ENDING_EXITED : ENDING_LEFT, ts,
			  ended);
}

bool lifetimes__follow(const struct lifetimes *lifetimes, const struct event *event,
		       struct lifetime *ended)
{
	bool ends = event->kind == EVENT_THREAD_END;
	const struct live_thread *thread =
		ends ? lifetimes->state->ended_thread
		     : state__thread(lifetimes->state, event->host, event->tid);
	struct thread_life *own = slot_of(thread, lifetimes->slot.thread);

	if (!thread)
		return false;
	if (event->kind != EVENT_FORK)
		return follow_tracing(lifetimes, thread, !ends && thread->info.traced, event->ts,
				      ended);
	own->is_newborn_leader = !event->fork.is_thread;
	return false;
}

bool lifetimes__take_open(const struct lifetimes *lifetimes, const struct live_process *process,
			  struct lifetime *open)
{
	return close_life(lifetimes, process, ENDING_OUTLIVES_TRACE, STILL_OPEN, open);
}
