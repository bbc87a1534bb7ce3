#include "live/stitch/calls.h"

#include <fcntl.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "live/stitch/call_args.h"
#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/lookup.h"
#include "live/stitch/slices.h"
#include "live/stitch/spans.h"
#include "live/syscalls/table.h"

/* The beginning of a call, from whichever record tells of it. */
struct call {
	bool compat;
	bool began_earlier;
	bool was_skipped; /* by a seccomp filter */
	int32_t nr;
	const struct call_args *args; /* or NULL */
	const struct call_tail *tail; /* or NULL */
	uint64_t file;		      /* of a brief entry */
	uint64_t late_ts;	      /* or 0 for now */
};

static const struct name *name_of_call(struct stitcher *stitcher, const struct call *call,
				       const struct syscall_info *info)
{
	const struct name *uncached = NULL;
	const struct name **name = info ? &stitcher->call_names[call->compat][call->nr] : &uncached;
	char text[64];

	if (*name)
		return *name;
	if (info)
		snprintf(text, sizeof(text), "sys_%s", info->name);
	else
		snprintf(text, sizeof(text), "sys_%d", call->nr);
	*name = names__intern(stitcher->config.names, text);
	return *name;
}

static bool is_exec(const struct syscall_info *info)
{
	return info && info->path_arg && (info->classes & CLASS_PROCESS);
}

static inline void describe_args(struct stitcher *stitcher, const struct call *call,
				 const struct syscall_info *info, struct open_call *open,
				 struct call_arg_list *list)
{
	*open = (struct open_call){ .compat = call->compat };
	list->count = 0;
	if (info)
		open->extra = info->forms[call->compat].details.extra;
	if (info && call->args) {
		/* Beside a path, AT_FDCWD says nothing. */
		if (info->fd_arg && !(info->path_arg && call->args->fd == AT_FDCWD))
			call_args__add(list, arg__int(NAME_FD, call->args->fd));
		if (info->size_arg && !info->polls)
			call_args__add(list, arg__int(NAME_SIZE, (int64_t)call->args->size));
	}
	if (call->file)
		call_args__add_file(stitcher, list, NAME_FILE, call->file);
	else if (call->tail)
		call_args__add_inputs(stitcher, list, info, call->tail, open);
	if (call->compat)
		call_args__add(list, arg__text(NAME_ABI, syscalls__compat_abi));
	if (call->began_earlier)
		call_args__add(list, arg__text(NAME_BEGAN, "before tracing"));
	if (call->was_skipped)
		call_args__add(list, arg__text(NAME_SKIPPED, "by seccomp"));
}

static void begin_call(struct stitcher *stitcher, struct thread *thread, const struct call *call)
{
	const struct syscall_info *info = syscalls__by_number(call->compat, call->nr);
	struct call_arg_list list;
	struct event event = {
		.kind = EVENT_SLICE_BEGIN,
		.tid = thread->tid,
		.slice = { .name = name_of_call(stitcher, call, info), .args = list.args },
	};

	slices__abandon_call(stitcher, thread, UNFINISHED_LOST);
	describe_args(stitcher, call, info, &thread->call, &list);
	event.slice.arg_count = list.count;
	slices__begin(stitcher, &event, call->late_ts, thread->slice_floor);
	thread->slice_floor = event.ts;
	thread->in_call = true;
	thread->call_may_be_unseen = thread->entry_may_be_lost = false;
	thread->call_lacks_exe = !thread->call.has_path && is_exec(info);
	stitcher->totals.syscalls++;
}

static const struct name *name_of_errno(struct stitcher *stitcher, int64_t result)
{
	const char *text;

	if (result >= 0 || result <= -CACHED_ERRNOS)
		return NULL;
	if (!stitcher->errno_names[-result] && (text = syscalls__errno_name(result)))
		stitcher->errno_names[-result] = names__intern(stitcher->config.names, text);
	return stitcher->errno_names[-result];
}

static const char *exe_of(const struct thread *thread)
{
	const struct command_line *command = thread->process->command;

	return command ? command->exe : NULL;
}

/* `tail` may be NULL. */
static void end_call(struct stitcher *stitcher, struct thread *thread, int64_t result,
		     const struct call_tail *tail)
{
	const struct name *error = name_of_errno(stitcher, result);
	struct call_arg_list list;
	struct event event = { .kind = EVENT_SLICE_END,
			       .tid = thread->tid,
			       .slice.args = list.args };

	list.count = 0;
	call_args__add(&list, arg__int(NAME_RET, result));
	if (error)
		call_args__add(&list, arg__name(NAME_ERRNO, error));
	if (thread->call_lacks_exe && !result && exe_of(thread))
		call_args__add(&list, arg__text(NAME_PATH, exe_of(thread)));
	else if (tail)
		call_args__add_outputs(stitcher, &list, tail, &thread->call);
	event.slice.arg_count = list.count;
	emit(stitcher, &event);
	thread->slice_floor = event.ts;
	thread->in_call = false;
	if (thread->deferred_mark || thread->exec_ends_spans)
		spans__after_call(stitcher, thread);
}

/* The thread that began a call, or NULL. The call of an unknown thread is counted as lost. */
static struct thread *caller(struct stitcher *stitcher, uint32_t cpu, uint32_t kernel_tid)
{
	struct thread *thread = if_traced(find_maker(stitcher, cpu, kernel_tid));

	if (thread)
		cpus__see_running(stitcher, cpu, thread);
	else if (cpu != NO_CPU && !idmap__get(&stitcher->threads, kernel_tid))
		stitcher->unplaced_loss[LOSS_SYSCALLS]++;
	return thread;
}

#define TAIL_OF(record, size) \
	call_tail__of((record)->head.flags, (record)->path, (size) - sizeof(*(record)))

void calls__enter(struct stitcher *stitcher, uint32_t cpu, const struct record_enter *record,
		  size_t size)
{
	const struct record_brief_enter *brief = (const void *)record;
	struct thread *thread = caller(stitcher, cpu, record->head.tid);
	struct call call = { .compat = record->head.flags & CALL_COMPAT, .args = &record->args };
	struct call_args unpacked;
	struct call_tail tail;

	if (!thread)
		return;
	if (record->head.flags & CALL_IS_BRIEF) {
		unpacked = (struct call_args){ brief->head.small, brief->fd, brief->size };
		call.args = &unpacked;
		call.file = brief->file;
	} else if (size > sizeof(*record)) {
		tail = TAIL_OF(record, size);
		call.tail = &tail;
	}
	call.nr = call.args->nr;
	begin_call(stitcher, thread, &call);
}

/* Whether a return that has no entry is that of a call that seccomp answered. */
static bool was_skipped(const struct stitcher *stitcher, const struct thread *thread,
			const struct call *call, int64_t result)
{
	const struct syscall_info *info = syscalls__by_number(call->compat, call->nr);

	if (thread->entry_may_be_lost || stitcher->config.open_call_ns)
		return false;
	/* It may have been under way when its thread was found. */
	if (thread->call_may_be_unseen)
		return result < 0;
	/* A new task returns from a fork that it never entered, and exec may change its number. */
	return result != 0 || !info || !(info->classes & CLASS_PROCESS);
}

/*
 * A skipped call takes no time. A positive result is left out, since a filter that raises a signal
 * leaves a register's old value where the result would be.
 */
static void add_skipped_call(struct stitcher *stitcher, struct thread *thread, struct call call,
			     int64_t result)
{
	call.began_earlier = thread->call_may_be_unseen;
	call.was_skipped = !call.began_earlier;
	begin_call(stitcher, thread, &call);
	if (result <= 0) {
		end_call(stitcher, thread, result, NULL);
		return;
	}
	emit(stitcher, &(struct event){ .kind = EVENT_SLICE_END, .tid = thread->tid });
	thread->slice_floor = stitcher->now;
	thread->in_call = false;
}

static inline struct thread *returner(struct stitcher *stitcher, uint32_t cpu, uint32_t kernel_tid)
{
	struct thread *thread = if_traced(find_maker(stitcher, cpu, kernel_tid));

	if (thread)
		cpus__see_running(stitcher, cpu, thread);
	return thread;
}

static void return_without_entry(struct stitcher *stitcher, struct thread *thread,
				 const struct record *head, int64_t result, struct call call)
{
	call.compat = head->flags & CALL_COMPAT;
	call.nr = head->small;
	if ((head->flags & RETURN_IS_FILTERED) && was_skipped(stitcher, thread, &call, result))
		add_skipped_call(stitcher, thread, call, result);
	thread->call_may_be_unseen = thread->entry_may_be_lost = false;
}

void calls__return(struct stitcher *stitcher, uint32_t cpu, const struct record_return *record,
		   size_t size)
{
	struct thread *thread = returner(stitcher, cpu, record->head.tid);
	struct call_tail tail;

	if (!thread)
		return;
	if (!thread->in_call) {
		return_without_entry(stitcher, thread, &record->head, record->result,
				     (struct call){ 0 });
	} else if (size > sizeof(*record)) {
		tail = TAIL_OF(record, size);
		end_call(stitcher, thread, record->result, &tail);
	} else {
		end_call(stitcher, thread, record->result, NULL);
	}
}

void calls__filtered_return(struct stitcher *stitcher, uint32_t cpu,
			    const struct record_call *record, size_t size)
{
	struct thread *thread = returner(stitcher, cpu, record->head.tid);
	struct call_tail tail = TAIL_OF(record, size);
	struct call call = { .args = &record->args, .tail = &tail };

	if (thread && thread->in_call)
		end_call(stitcher, thread, record->result, &tail);
	else if (thread)
		return_without_entry(stitcher, thread, &record->head, record->result, call);
}

void calls__held(struct stitcher *stitcher, uint32_t cpu, const struct record_call *record,
		 size_t size)
{
	struct thread *thread = caller(stitcher, cpu, record->head.tid);
	bool has_returned = record->head.type == RECORD_CALL, already_seen;
	struct call_tail tail = TAIL_OF(record, size);
	struct call call = {
		.compat = record->head.flags & CALL_COMPAT,
		.nr = record->args.nr,
		.args = &record->args,
		.tail = &tail,
		.late_ts = trace_time(stitcher, record->start_ts),
	};

	if (!thread)
		return;
	already_seen = call.late_ts <= thread->held_call_ts;
	thread->held_call_ts = MAX(thread->held_call_ts, call.late_ts);
	if (!already_seen && !thread->exiting)
		begin_call(stitcher, thread, &call);
	if (has_returned && thread->in_call)
		end_call(stitcher, thread, record->result, &tail);
}

void calls__discover(struct stitcher *stitcher, struct thread *thread, uint8_t flags, int32_t nr,
		     const struct call_args *args, const char *tail, size_t tail_size)
{
	struct call_tail parts = call_tail__of(CALL_HAS_DETAILS, tail, tail_size);
	struct call call = { .compat = flags & CALL_COMPAT,
			     .began_earlier = true,
			     .nr = nr,
			     .args = args,
			     .tail = &parts };

	if (nr < NO_SYSCALL)
		call.nr = syscalls__by_name("restart_syscall")->numbers[call.compat];
	if (thread->call_may_be_unseen && nr != NO_SYSCALL &&
	    syscall_selection__has(stitcher->config.syscalls, call.compat, call.nr))
		begin_call(stitcher, thread, &call);
}
