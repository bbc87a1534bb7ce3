#include "capture/surveys.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "base/io.h"
#include "base/log.h"
#include "base/util.h"
#include "capture/kernel_clock.h"
#include "stitch/merger.h"

/* Well under the kernel's buffer. If that overflowed, it would run the program twice for a task. */
#define TASKS_PER_READ 16
#define CALLS_PER_BATCH 256
#define SMALLEST_PAGE 4096

static int frame_head(struct buffer *frames, enum record_type type, int64_t clock_offset_ns)
{
	struct record record = { .type = type, .ts = kernel_clock__now(clock_offset_ns) };

	return merger__frame(frames, &record, sizeof(record));
}

/* Returns the size with its NUL, or 0. It is read in two parts, since the next page may be absent.
 */
static size_t read_path(uint32_t tid, uint64_t address, char path[RECORD_PATH_MAX])
{
	size_t first = SMALLEST_PAGE - address % SMALLEST_PAGE;
	struct iovec local = { path, RECORD_PATH_MAX };
	struct iovec remote[] = { { (void *)address, first },
				  { (void *)(address + first), RECORD_PATH_MAX - first } };
	ssize_t got = address ? process_vm_readv((pid_t)tid, &local, 1, remote, 2, 0) : 0;
	const char *end = got > 0 ? memchr(path, '\0', (size_t)got) : NULL;

	return end ? (size_t)(end - path) + 1 : 0;
}

/* After `unshare --pid` without a new /proc, a pid there is another process's. */
static bool proc_numbers_as_we_do(void)
{
	char link[16] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

static size_t read_command_line(uint32_t pid, char args[RECORD_ARGS_MAX + 1])
{
	char path[32];
	ssize_t got;

	snprintf(path, sizeof(path), "/proc/%u/cmdline", pid);
	got = io__read_file(path, args, RECORD_ARGS_MAX + 1);
	return got > 0 ? (size_t)got : 0;
}

static int frame_task(struct buffer *frames, const struct record_task *listed, bool with_args)
{
	alignas(8) char space[sizeof(*listed) + RECORD_PATH_MAX + RECORD_ARGS_MAX + 1];
	struct record_task *task = memcpy(space, listed, sizeof(*listed));
	size_t args_size = 0;

	task->path_size = (uint32_t)read_path(task->visible_tid, task->path_address, task->text);
	if (with_args && task->visible_tid == task->visible_pid &&
	    (task->head.flags & (TASK_IS_TRACED | TASK_IS_KERNEL)) == TASK_IS_TRACED)
		args_size = read_command_line(task->visible_pid, task->text + task->path_size);
	return merger__frame(frames, task, sizeof(*task) + task->path_size + args_size);
}

static int list_tasks(struct programs *programs, struct buffer *tasks)
{
	AUTO_CLOSE int fd = programs__open_task_list(programs);
	size_t wanted = TASKS_PER_READ * sizeof(struct record_task);

	while (fd >= 0) {
		void *space = buffer__reserve(tasks, wanted);
		ssize_t got = space ? read(fd, space, wanted) : -1;

		if (got == 0)
			return 0;
		/* The kernel gives EAGAIN after a million tasks that wrote nothing. */
		if (got < 0 && errno != EAGAIN && errno != EINTR)
			return log__errno("cannot list the tasks");
		tasks->size += (size_t)MAX(got, 0);
	}
	return fd;
}

int survey__census(struct programs *programs, bool with_text, struct buffer *frames)
{
	CLEANUP(buffer__free) struct buffer tasks = { 0 };
	bool with_args = with_text && proc_numbers_as_we_do();
	int error = frame_head(frames, RECORD_CENSUS_BEGIN, programs__clock_offset(programs));

	if (!error)
		error = list_tasks(programs, &tasks);
	for (size_t i = 0; i < BUFFER_COUNT(&tasks, struct record_task) && !error; i++)
		error = frame_task(frames, &BUFFER_ITEMS(&tasks, struct record_task)[i], with_args);
	return error ? error
		     : frame_head(frames, RECORD_CENSUS_END, programs__clock_offset(programs));
}

static int frame_open_call(struct buffer *frames, const struct held_call *held, uint64_t now)
{
	alignas(8) char space[sizeof(struct record_call) + RECORD_PATH_MAX];
	struct record_call *call = (void *)space;

	*call = (struct record_call){
		.head = { RECORD_OPEN_CALL, (uint8_t)held->flags, 0, held->tid, now },
		.args = held->args,
		.start_ts = held->start_ts,
	};
	return merger__frame(frames, call,
			     sizeof(*call) +
				     read_path(held->visible_tid, held->path_address, call->path));
}

int survey__open_calls(struct programs *programs, uint64_t age_ns, struct buffer *frames)
{
	struct record end = { .type = RECORD_OPEN_CALLS_END,
			      .ts = kernel_clock__now(programs__clock_offset(programs)) };
	struct held_call calls[CALLS_PER_BATCH];
	uint64_t keys[CALLS_PER_BATCH], cursor, *resume = NULL;
	int error = 0, result = 0;

	for (; !result && !error; resume = &cursor) {
		uint32_t count = CALLS_PER_BATCH;

		result = bpf_map_lookup_batch(programs__held_calls_fd(programs), resume, &cursor,
					      keys, calls, &count, NULL);
		if (result && result != -ENOENT)
			return log__errno("cannot read the open calls");
		for (uint32_t i = 0; i < count && !error; i++)
			if (calls[i].start_ts && calls[i].start_ts + age_ns <= end.ts)
				error = frame_open_call(frames, &calls[i], end.ts);
	}
	return error ? error : merger__frame(frames, &end, sizeof(end));
}

/* The boot clock is read on both sides of the others, again if something came between. */
int survey__clocks(int64_t clock_offset_ns, struct buffer *frames)
{
	struct record_clocks record = { .head.type = RECORD_CLOCKS };
	uint64_t spread = UINT64_MAX;

	for (int attempt = 0; attempt < 8 && spread > NS_PER_US; attempt++) {
		uint64_t before = kernel_clock__now(clock_offset_ns);

		record.monotonic_ns = clock__now(CLOCK_MONOTONIC);
		record.realtime_ns = clock__now(CLOCK_REALTIME);
		spread = kernel_clock__now(clock_offset_ns) - before;
		record.head.ts = before + spread / 2;
	}
	return merger__frame(frames, &record, sizeof(record));
}

int survey__cpu_frequencies(uint32_t cpu_count, int64_t clock_offset_ns, struct buffer *frames)
{
	int error = 0;

	for (uint32_t cpu = 0; cpu < cpu_count && !error; cpu++) {
		struct record record = { .type = RECORD_CPU_FREQUENCY, .small = (uint16_t)cpu };
		char path[80], text[32];

		snprintf(path, sizeof(path),
			 "/sys/devices/system/cpu/cpu%u/cpufreq/scaling_cur_freq", cpu);
		record.ts = kernel_clock__now(clock_offset_ns);
		if (io__read_file(path, text, sizeof(text)) > 0)
			record.tid = (uint32_t)strtoul(text, NULL, 10);
		if (record.tid)
			error = merger__frame(frames, &record, sizeof(record));
	}
	return error;
}
