#include "live/stitch/calls.h"

#include <fcntl.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "live/stitch/cpus.h"
#include "live/stitch/emit.h"
#include "live/stitch/lookup.h"
#include "live/stitch/slices.h"
#include "live/stitch/spans.h"
#include "live/syscalls/table.h"

#define CLEAN_PATH_SIZE CLEAN_SIZE(RECORD_PATH_MAX)

/* The beginning of a call, from whichever record tells of it. */
struct call {
	bool compat;
	bool began_earlier;
	bool was_skipped; /* by a seccomp filter */
	int32_t nr;
	const struct call_args *args; /* or NULL */
	const char *path;
	size_t path_size;
	uint64_t late_ts; /* or 0 for now */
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

static uint8_t describe_args(const struct call *call, const struct syscall_info *info,
			     struct arg *args, char *path)
{
	uint8_t count = 0;

	if (info && call->args) {
		/* Beside a path, AT_FDCWD says nothing. */
		if (info->fd_arg && !(info->path_arg && call->args->fd == AT_FDCWD))
			args[count++] = arg__int(NAME_FD, call->args->fd);
		if (info->size_arg && !info->polls)
			args[count++] = arg__int(NAME_SIZE, (int64_t)call->args->size);
	}
	if (call->path_size && text__clean(path, call->path, MIN(call->path_size, RECORD_PATH_MAX)))
		args[count++] = arg__text(NAME_PATH, path);
	if (call->compat)
		args[count++] = arg__text(NAME_ABI, syscalls__compat_abi);
	if (call->began_earlier)
		args[count++] = arg__text(NAME_BEGAN, "before tracing");
	if (call->was_skipped)
		args[count++] = arg__text(NAME_SKIPPED, "by seccomp");
	return count;
}

static void begin_call(struct stitcher *stitcher, struct thread *thread, const struct call *call)
{
	const struct syscall_info *info = syscalls__by_number(call->compat, call->nr);
	char path[CLEAN_PATH_SIZE];
	struct arg args[5];
	struct event event = {
		.kind = EVENT_SLICE_BEGIN,
		.tid = thread->tid,
		.slice = { .name = name_of_call(stitcher, call, info), .args = args },
	};

	slices__abandon_call(stitcher, thread, UNFINISHED_LOST);
	event.slice.arg_count = describe_args(call, info, args, path);
	slices__begin(stitcher, &event, call->late_ts, thread->slice_floor);
	thread->slice_floor = event.ts;
	thread->in_call = true;
	thread->call_may_be_unseen = thread->entry_may_be_lost = false;
	thread->call_lacks_exe = !call->path_size && is_exec(info);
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

static void end_call(struct stitcher *stitcher, struct thread *thread, int64_t result,
		     const char *late_path, size_t path_size)
{
	const struct name *error = name_of_errno(stitcher, result);
	char path[CLEAN_PATH_SIZE];
	struct arg args[3];
	struct event event = { .kind = EVENT_SLICE_END, .tid = thread->tid, .slice.args = args };
	uint8_t count = 0;

	args[count++] = arg__int(NAME_RET, result);
	if (error)
		args[count++] = arg__name(NAME_ERRNO, error);
	if (path_size && text__clean(path, late_path, MIN(path_size, RECORD_PATH_MAX)))
		args[count++] = arg__text(NAME_PATH, path);
	else if (thread->call_lacks_exe && !result && exe_of(thread))
		args[count++] = arg__text(NAME_PATH, exe_of(thread));
	event.slice.arg_count = count;
	emit(stitcher, &event);
	thread->slice_floor = event.ts;
	thread->in_call = false;
	if (thread->deferred_mark || thread->exec_ends_spans)
		spans__after_call(stitcher, thread);
}

/* The thread that began a call, or NULL. The call of an unknown thread is counted as lost. */
static struct thread *caller(struct stitcher *stitcher, uint32_t cpu, uint32_t kernel_tid)
{
	struct thread *thread = traced_thread(stitcher, kernel_tid);

	if (thread)
		cpus__see_running(stitcher, cpu, thread);
	else if (cpu != NO_CPU && !idmap__get(&stitcher->threads, kernel_tid))
		stitcher->unplaced_loss[LOSS_SYSCALLS]++;
	return thread;
}

void calls__enter(struct stitcher *stitcher, uint32_t cpu, const struct record_enter *record,
		  size_t size)
{
	struct thread *thread = caller(stitcher, cpu, record->head.tid);
	struct call call = { .compat = record->head.flags & CALL_COMPAT,
			     .nr = record->args.nr,
			     .args = &record->args,
			     .path = record->path,
			     .path_size = size - sizeof(*record) };

	if (thread)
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
		end_call(stitcher, thread, result, NULL, 0);
		return;
	}
	emit(stitcher, &(struct event){ .kind = EVENT_SLICE_END, .tid = thread->tid });
	thread->slice_floor = stitcher->now;
	thread->in_call = false;
}

static inline struct thread *returner(struct stitcher *stitcher, uint32_t cpu, uint32_t kernel_tid)
{
	struct thread *thread = traced_thread(stitcher, kernel_tid);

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

	if (thread && thread->in_call)
		end_call(stitcher, thread, record->result, record->path, size - sizeof(*record));
	else if (thread)
		return_without_entry(stitcher, thread, &record->head, record->result,
				     (struct call){ 0 });
}

void calls__filtered_return(struct stitcher *stitcher, uint32_t cpu,
			    const struct record_call *record, size_t size)
{
	struct thread *thread = returner(stitcher, cpu, record->head.tid);
	struct call call = { .args = &record->args,
			     .path = record->path,
			     .path_size = size - sizeof(*record) };

	if (thread && thread->in_call)
		end_call(stitcher, thread, record->result, NULL, 0);
	else if (thread)
		return_without_entry(stitcher, thread, &record->head, record->result, call);
}

void calls__held(struct stitcher *stitcher, uint32_t cpu, const struct record_call *record,
		 size_t size)
{
	struct thread *thread = caller(stitcher, cpu, record->head.tid);
	bool has_returned = record->head.type == RECORD_CALL, already_seen;
	struct call call = {
		.compat = record->head.flags & CALL_COMPAT,
		.nr = record->args.nr,
		.args = &record->args,
		.path = record->path,
		.path_size = size - sizeof(*record),
		.late_ts = trace_time(stitcher, record->start_ts),
	};

	if (!thread)
		return;
	already_seen = call.late_ts <= thread->held_call_ts;
	thread->held_call_ts = MAX(thread->held_call_ts, call.late_ts);
	if (!already_seen && !thread->exiting)
		begin_call(stitcher, thread, &call);
	if (has_returned && thread->in_call)
		end_call(stitcher, thread, record->result, NULL, 0);
}

void calls__discover(struct stitcher *stitcher, struct thread *thread, uint8_t flags, int32_t nr,
		     const struct call_args *args, const char *path, size_t path_size)
{
	struct call call = { .compat = flags & CALL_COMPAT,
			     .began_earlier = true,
			     .nr = nr,
			     .args = args,
			     .path = path,
			     .path_size = path_size };

	if (nr < NO_SYSCALL)
		call.nr = syscalls__by_name("restart_syscall")->numbers[call.compat];
	if (thread->call_may_be_unseen && nr != NO_SYSCALL &&
	    syscall_selection__has(stitcher->config.syscalls, call.compat, call.nr))
		begin_call(stitcher, thread, &call);
}
