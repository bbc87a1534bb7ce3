#include "live/capture/hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "base/io.h"
#include "base/thread.h"
#include "base/util.h"

#define TRACEFS "/sys/kernel/tracing"
#define DEBUGFS "/sys/kernel/debug"
#define MAX_LOG_RECORD 8192

const char hooks__risk_advice[] =
	"on a contended CPU this kernel may skip weft's hooks; to prevent that, weft needs "
	"CAP_SYS_ADMIN, or the right to read " TRACEFS "/events";

static const char *const event_names[HOOK_COUNT] = {
	[HOOK_SYSCALL_ENTRY] = "raw_syscalls/sys_enter",
	[HOOK_SYSCALL_EXIT] = "raw_syscalls/sys_exit",
	[HOOK_EXEC] = "sched/sched_process_exec",
	[HOOK_EXIT] = "sched/sched_process_exit",
	[HOOK_RENAME] = "task/task_rename",
};

/* The kernel logs its mode at boot and at each change, so the last such line is in force. */
static void read_logged_mode(char *mode)
{
	AUTO_CLOSE int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[MAX_LOG_RECORD];
	ssize_t size;

	while (fd >= 0 && (size = read(fd, record, sizeof(record) - 1)) > 0) {
		record[size] = '\0';
		/* Only the kernel's own lines have this priority. */
		(void)sscanf(record, "6,%*[^;];Dynamic Preempt: %15s", mode);
	}
	/* Lines were overwritten before they were read. */
	if (errno != EAGAIN)
		mode[0] = '\0';
}

/* The mode in force is in brackets. */
static void read_listed_mode(char *mode)
{
	char modes[128];

	if (io__read_file(DEBUGFS "/sched/preempt", modes, sizeof(modes)) > 0 && strchr(modes, '('))
		(void)sscanf(strchr(modes, '('), "(%15[^)]", mode);
}

/*
 * The command line may name a mode that the kernel refused. The log may have lost its line, and
 * under lockdown debugfs is shut, and logs each try.
 */
static bool never_preempts(bool may_mount)
{
	char mode[16] = "";

	read_logged_mode(mode);
	if (!mode[0] && may_mount)
		mount("none", DEBUGFS, "debugfs", 0, NULL);
	if (!mode[0])
		read_listed_mode(mode);
	return strcmp(mode, "none") == 0 || strcmp(mode, "voluntary") == 0;
}

static bool read_event_ids(struct hooks *hooks)
{
	for (int hook = 0; hook < HOOK_COUNT; hook++) {
		char path[128], text[16];

		snprintf(path, sizeof(path), TRACEFS "/events/%s/id", event_names[hook]);
		if (io__read_file(path, text, sizeof(text)) <= 0)
			return false;
		hooks->event_ids[hook] = (uint32_t)strtoul(text, NULL, 10);
	}
	return true;
}

/* Whatever it mounts is seen by this thread alone, and goes with it. One may be mounted already. */
static void *ask_kernel(void *argument)
{
	struct hooks *hooks = argument;
	bool may_mount = unshare(CLONE_NEWNS) == 0 &&
			 mount(NULL, "/sys", NULL, MS_REC | MS_PRIVATE, NULL) == 0;

	if (never_preempts(may_mount)) {
		hooks->way = HOOKS_RAW;
		return NULL;
	}
	if (may_mount)
		mount("none", TRACEFS, "tracefs", 0, NULL);
	if (read_event_ids(hooks))
		hooks->way = HOOKS_BY_PERF;
	return NULL;
}

struct hooks hooks__choose(bool are_preemptible)
{
	struct hooks hooks = { .way = are_preemptible ? HOOKS_RAW_AT_RISK : HOOKS_RAW };
	pthread_t thread;

	if (are_preemptible && thread__start("weft-hooks", ask_kernel, &hooks, &thread) == 0)
		pthread_join(thread, NULL);
	return hooks;
}

/* The program runs for every task and CPU, though the event is this thread's and never counts. */
int hooks__attach(const struct hooks *hooks, enum hook hook, int program_fd)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.config = hooks->event_ids[hook],
					.disabled = 1 };
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_BPF, program_fd))
		return -errno;
	return take_fd(&fd);
}

/* Without the right to do this, any skips are still counted. */
bool hooks__begin_map_access(enum hook_way way)
{
	return way == HOOKS_BY_PERF && sched_getscheduler(0) == SCHED_OTHER &&
	       sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) == 0;
}

void hooks__end_map_access(bool was_raised)
{
	if (was_raised)
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
}
