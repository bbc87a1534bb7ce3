#include "live/capture/uprobes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/io.h"
#include "base/log.h"
#include "base/proc.h"
#include "base/util.h"
#include "live/capture/support.h"

#define MULTI_RETURN_FLAG 1
#define PMU_RETURN_BIT 1
#define PMU_SEMAPHORE_SHIFT 32
#define KERNEL_ENOTSUPP 524
#define MAX_CLOSING_THREADS 64

/* Sites of one file and one kind, for one process or for all. */
struct batch {
	const struct probe_plan *plan;
	struct probe_programs programs;
	struct proc_path path;
	uint32_t file, pid;
	bool is_return;
	struct buffer offsets, semaphores, indexes; /* of uint64_t */
	struct buffer *fds;
};

/* bpf_attr as of 6.6 (89ae89f53d20), which is later than the headers that weft builds with. */
struct multi_link_attr {
	uint32_t program_fd, target_fd, attach_type, link_flags;
	uint64_t path, offsets, semaphores, cookies;
	uint32_t count, flags, pid, padding;
};

static uint64_t *items(const struct buffer *buffer)
{
	return BUFFER_ITEMS(buffer, uint64_t);
}

static int program_of(const struct batch *batch)
{
	return batch->is_return ? batch->programs.return_fd : batch->programs.entry_fd;
}

static int attach_multi(const struct batch *batch, size_t first, size_t count)
{
	struct multi_link_attr attr = {
		.program_fd = (uint32_t)program_of(batch),
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (uintptr_t)batch->path.text,
		.offsets = (uintptr_t)&items(&batch->offsets)[first],
		.semaphores = (uintptr_t)&items(&batch->semaphores)[first],
		.cookies = (uintptr_t)&items(&batch->indexes)[first],
		.count = (uint32_t)count,
		.flags = batch->is_return ? MULTI_RETURN_FLAG : 0,
		.pid = batch->pid,
	};
	int fd = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));

	return fd < 0 ? -errno : fd;
}

static int attach_by_perf(const struct batch *batch, size_t at)
{
	struct site_key key = { probe_plan__file(batch->plan, batch->file)->status.st_ino,
				items(&batch->offsets)[at] |
					(batch->is_return ? SITE_KEY_RETURN : 0) };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = items(&batch->semaphores)[at] << PMU_SEMAPHORE_SHIFT |
			  (batch->is_return ? PMU_RETURN_BIT : 0),
		.uprobe_path = (uintptr_t)batch->path.text,
		.probe_offset = items(&batch->offsets)[at],
	};
	uint32_t index = (uint32_t)items(&batch->indexes)[at];
	struct bpf_link_create_opts link;
	AUTO_CLOSE int fd = -1;
	char type[16];

	if (io__read_file(UPROBE_PMU_PATH, type, sizeof(type)) <= 0)
		return -ENODEV;
	memset(&link, 0, sizeof(link));
	link.sz = sizeof(link);
	link.perf_event.bpf_cookie = index;
	attr.type = (uint32_t)strtoul(type, NULL, 10);
	fd = (int)syscall(SYS_perf_event_open, &attr, batch->pid ? (int)batch->pid : -1,
			  batch->pid ? -1 : 0, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 && batch->programs.has_cookies)
		return bpf_link_create(program_of(batch), fd, BPF_PERF_EVENT, &link);
	if (fd < 0 || bpf_map_update_elem(batch->programs.site_indexes_fd, &key, &index, BPF_ANY) ||
	    ioctl(fd, PERF_EVENT_IOC_SET_BPF, program_of(batch)))
		return -errno;
	return take_fd(&fd);
}

static const char *explain(int error)
{
	if (error == -ENODEV)
		return "this kernel lacks CONFIG_UPROBE_EVENTS";
	if ((error == -EACCES || error == -EPERM) && !support__may_probe_by_perf())
		return support__perf_probe_advice;
	return strerror(-error);
}

/* One instruction that the kernel cannot step over fails a whole link, so halve to find it. */
static int attach_range(const struct batch *batch, size_t first, size_t count)
{
	const struct planned_site *site = &BUFFER_ITEMS(
		&batch->plan->sites, struct planned_site)[items(&batch->indexes)[first]];
	const char *name = probe_plan__probe(batch->plan, site->site.probe)->name->text;
	int fd = -KERNEL_ENOTSUPP, error;

	if (batch->programs.has_multi_links)
		fd = attach_multi(batch, first, count);
	else if (count == 1)
		fd = attach_by_perf(batch, first);
	if (fd >= 0)
		return buffer__append(batch->fds, &fd, sizeof(fd)) ? log__out_of_memory() : 0;
	if (fd != -KERNEL_ENOTSUPP && fd != -EOPNOTSUPP && fd != -ENOEXEC)
		return log__fail(-fd, "cannot probe %s in %s: %s", name,
				 probe_plan__file(batch->plan, batch->file)->path, explain(fd));
	if (count == 1) {
		log__warn("the kernel cannot probe an instruction of %s", name);
		return 0;
	}
	error = attach_range(batch, first, count / 2);
	return error ? error : attach_range(batch, first + count / 2, count - count / 2);
}

static int attach_batch(struct batch batch)
{
	const struct planned_site *sites = BUFFER_ITEMS(&batch.plan->sites, struct planned_site);
	int error = 0;

	/* Through the open descriptor, the file can be deleted or in another mount namespace. */
	batch.path = proc__fd_path(probe_plan__file(batch.plan, batch.file)->fd);
	for (uint64_t i = 0; i < BUFFER_COUNT(&batch.plan->sites, struct planned_site) && !error;
	     i++)
		if (sites[i].file == batch.file && sites[i].is_return_probe == batch.is_return &&
		    (buffer__append(&batch.offsets, &sites[i].offset, sizeof(uint64_t)) ||
		     buffer__append(&batch.semaphores, &sites[i].semaphore_offset,
				    sizeof(uint64_t)) ||
		     buffer__append(&batch.indexes, &i, sizeof(i))))
			error = log__out_of_memory();
	if (!error && batch.indexes.size)
		error = attach_range(&batch, 0, BUFFER_COUNT(&batch.indexes, uint64_t));
	buffer__free(&batch.offsets);
	buffer__free(&batch.semaphores);
	buffer__free(&batch.indexes);
	return error;
}

/* The kernel finds a process's memory through its main thread. */
static bool have_main_threads(const uint32_t *pids, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (proc__live_thread(pids[i]) != pids[i])
			return false;
	return true;
}

int uprobes__attach(const struct probe_plan *plan, struct programs *programs, const uint32_t *pids,
		    uint32_t pid_count, struct buffer *fds)
{
	struct batch batch = { .plan = plan, .programs = programs__probes(programs), .fds = fds };
	int error = 0;

	if (plan->sites.size && !have_main_threads(pids, pid_count)) {
		log__warn(
			"a target's main thread has exited, so the probes trap every process that "
			"maps their files, in spite of --no-inherit");
		pid_count = 0;
	}
	for (uint32_t i = 0; i < BUFFER_COUNT(&plan->sites, struct planned_site); i++)
		if (bpf_map_update_elem(batch.programs.sites_fd, &i,
					&BUFFER_ITEMS(&plan->sites, struct planned_site)[i].site,
					BPF_ANY))
			return log__errno("cannot describe the probes to the kernel");
	for (batch.file = 0; batch.file < BUFFER_COUNT(&plan->files, struct binary *);
	     batch.file++) {
		for (uint32_t i = 0; i < 2 * MAX(pid_count, 1) && !error; i++) {
			batch.pid = pid_count ? pids[i / 2] : 0;
			batch.is_return = i % 2;
			error = attach_batch(batch);
		}
	}
	return error;
}

struct closing {
	const struct buffer *fds;
	size_t next;
};

static void *close_some(void *argument)
{
	struct closing *closing = argument;
	size_t i;

	while ((i = __atomic_fetch_add(&closing->next, 1, __ATOMIC_RELAXED)) <
	       BUFFER_COUNT(closing->fds, int))
		close(BUFFER_ITEMS(closing->fds, int)[i]);
	return NULL;
}

/* Each close waits for grace periods, some of which closes made at once can share. */
void uprobes__detach(struct buffer *fds)
{
	struct closing closing = { fds, 0 };
	pthread_t threads[MAX_CLOSING_THREADS];
	size_t started = 0;

	while (started + 1 < MIN(BUFFER_COUNT(fds, int), MAX_CLOSING_THREADS) &&
	       pthread_create(&threads[started], NULL, close_some, &closing) == 0)
		started++;
	close_some(&closing);
	while (started)
		pthread_join(threads[--started], NULL);
	buffer__free(fds);
}
