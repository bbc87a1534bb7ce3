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
	struct u64_vector offsets, semaphores, indexes;
	struct int_vector *fds;
};

/* bpf_attr as of 6.6 (89ae89f53d20), which is later than the headers that weft builds with. */
struct multi_link_attr {
	uint32_t program_fd, target_fd, attach_type, link_flags;
	uint64_t path, offsets, semaphores, cookies;
	uint32_t count, flags, pid, padding;
};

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
		.offsets = (uintptr_t)&batch->offsets.items[first],
		.semaphores = (uintptr_t)&batch->semaphores.items[first],
		.cookies = (uintptr_t)&batch->indexes.items[first],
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
				batch->offsets.items[at] |
					(batch->is_return ? SITE_KEY_RETURN : 0) };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = batch->semaphores.items[at] << PMU_SEMAPHORE_SHIFT |
			  (batch->is_return ? PMU_RETURN_BIT : 0),
		.uprobe_path = (uintptr_t)batch->path.text,
		.probe_offset = batch->offsets.items[at],
	};
	uint32_t index = (uint32_t)batch->indexes.items[at];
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
	const struct planned_site *site = &batch->plan->sites.items[batch->indexes.items[first]];
	const char *name = probe_plan__probe(batch->plan, site->site.probe)->name->text;
	int fd = -KERNEL_ENOTSUPP, error;

	if (batch->programs.has_multi_links)
		fd = attach_multi(batch, first, count);
	else if (count == 1)
		fd = attach_by_perf(batch, first);
	if (fd >= 0)
		return vector__append(batch->fds, fd) ? log__out_of_memory() : 0;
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

static int add_site(struct batch *batch, size_t index)
{
	const struct planned_site *site = &batch->plan->sites.items[index];

	if (vector__append(&batch->offsets, site->offset) ||
	    vector__append(&batch->semaphores, site->semaphore_offset) ||
	    vector__append(&batch->indexes, index))
		return log__out_of_memory();
	return 0;
}

static int attach_batch(struct batch batch)
{
	const struct planned_site *sites = batch.plan->sites.items;
	int error = 0;

	/* Through the open descriptor, the file can be deleted or in another mount namespace. */
	batch.path = proc__fd_path(probe_plan__file(batch.plan, batch.file)->fd);
	for (size_t i = 0; i < batch.plan->sites.count && !error; i++)
		if (sites[i].file == batch.file && sites[i].is_return_probe == batch.is_return)
			error = add_site(&batch, i);
	if (!error && batch.indexes.count)
		error = attach_range(&batch, 0, batch.indexes.count);
	vector__free(&batch.offsets);
	vector__free(&batch.semaphores);
	vector__free(&batch.indexes);
	return error;
}

static int attach_entries_and_returns(struct batch batch)
{
	int error;

	batch.is_return = false;
	error = attach_batch(batch);
	batch.is_return = true;
	return error ? error : attach_batch(batch);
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
		    uint32_t pid_count, struct int_vector *fds)
{
	struct batch batch = { .plan = plan, .programs = programs__probes(programs), .fds = fds };
	int error = 0;

	if (plan->sites.count && !have_main_threads(pids, pid_count)) {
		log__warn(
			"a target's main thread has exited, so the probes trap every process that "
			"maps their files, in spite of --no-inherit");
		pid_count = 0;
	}
	for (uint32_t i = 0; i < plan->sites.count; i++)
		if (bpf_map_update_elem(batch.programs.sites_fd, &i, &plan->sites.items[i].site,
					BPF_ANY))
			return log__errno("cannot describe the probes to the kernel");
	for (batch.file = 0; batch.file < plan->files.count; batch.file++) {
		for (uint32_t i = 0; i < MAX(pid_count, 1) && !error; i++) {
			batch.pid = pid_count ? pids[i] : 0;
			error = attach_entries_and_returns(batch);
		}
	}
	return error;
}

struct closing {
	const struct int_vector *fds;
	size_t next;
};

static void *close_some(void *argument)
{
	struct closing *closing = argument;
	size_t i;

	while ((i = __atomic_fetch_add(&closing->next, 1, __ATOMIC_RELAXED)) < closing->fds->count)
		close(closing->fds->items[i]);
	return NULL;
}

/* Each close waits for grace periods, some of which closes made at once can share. */
void uprobes__detach(struct int_vector *fds)
{
	struct closing closing = { fds, 0 };
	pthread_t threads[MAX_CLOSING_THREADS];
	size_t started = 0;

	while (started + 1 < MIN(fds->count, MAX_CLOSING_THREADS) &&
	       pthread_create(&threads[started], NULL, close_some, &closing) == 0)
		started++;
	close_some(&closing);
	while (started)
		pthread_join(threads[--started], NULL);
	vector__free(fds);
}
