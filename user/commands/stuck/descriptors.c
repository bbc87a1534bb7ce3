#include "commands/stuck/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/errand.h"
#include "base/proc.h"
#include "base/text.h"

#define FLAGS_FIELD "flags:"
#define LOCK_FIELD "lock:"
#define POSITION_FIELD "pos:"

/* What the search has done about a pid. */
struct visit {
	bool has_descriptors, has_descendants;
};

struct process_search {
	uint32_t pid;
	struct claims claims;
	int error;
};

struct description {
	uint32_t tid, fd;
	bool is_known;
	struct file_facts facts;
};

static struct proc_path path_of(uint32_t tid, const char *folder, uint32_t fd)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%u/%s/%u", tid, folder, fd);
	return path;
}

/* The file's server may be what hangs, so it is not asked. */
static bool identify(uint32_t tid, uint32_t fd, struct file_facts *facts)
{
	struct statx status;

	if (statx(AT_FDCWD, path_of(tid, "fd", fd).text, AT_STATX_DONT_SYNC,
		  STATX_TYPE | STATX_INO | STATX_SIZE, &status))
		return false;
	*facts = (struct file_facts){
		.id = { makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino },
		.is_pipe = S_ISFIFO(status.stx_mode),
		.size = status.stx_size,
	};
	return true;
}

static const char *value_of(const char *line, const char *field)
{
	return text__starts_with(line, field) ? line + strlen(field) : NULL;
}

/* As in "1: POSIX  ADVISORY  WRITE 4411 fe:00:81 0 EOF". That pid may be long gone. */
static bool parse_lock(const char *text, struct claim *claim)
{
	char kind[16], mode[16], first[24], last[24];

	if (sscanf(text, "%*s %15s %*s %15s %*s %*s %23s %23s", kind, mode, first, last) != 4)
		return false;
	if (strcmp(kind, "FLOCK") == 0)
		claim->kind = CLAIM_FLOCK;
	else if (strcmp(kind, "POSIX") == 0)
		claim->kind = CLAIM_PROCESS_LOCK;
	else if (strcmp(kind, "OFDLCK") == 0)
		claim->kind = CLAIM_DESCRIPTION_LOCK;
	else
		return false;
	claim->writes = strcmp(mode, "WRITE") == 0;
	claim->first = strtoull(first, NULL, 10);
	claim->last = strcmp(last, "EOF") == 0 ? UINT64_MAX : strtoull(last, NULL, 10);
	return true;
}

static bool parse_pipe_end(const char *text, struct claim *claim)
{
	unsigned long flags = strtoul(text, NULL, 8);

	claim->kind = CLAIM_PIPE_END;
	claim->reads = (flags & O_ACCMODE) != O_WRONLY;
	claim->writes = (flags & O_ACCMODE) != O_RDONLY;
	return !(flags & O_PATH);
}

static int add_claims(struct process_search *search, uint32_t tid, uint32_t fd)
{
	AUTO_FCLOSE FILE *info = NULL;
	struct file_facts facts;
	char line[256];
	int error = 0;

	if (!identify(tid, fd, &facts))
		return errno == ENOENT ? 0 : -EACCES;
	info = fopen(path_of(tid, "fdinfo", fd).text, "re");
	while (info && !error && fgets(line, sizeof(line), info)) {
		struct claim claim = { .file = facts.id, .pid = search->pid, .fd = fd };
		const char *flags = facts.is_pipe ? value_of(line, FLAGS_FIELD) : NULL;
		const char *lock = value_of(line, LOCK_FIELD);

		if ((flags && parse_pipe_end(flags, &claim)) || (lock && parse_lock(lock, &claim)))
			error = vector__append(&search->claims, claim);
	}
	return error;
}

static void run_search(void *data)
{
	AUTO_VECTOR struct u32_vector fds = { 0 };
	struct process_search *search = data;
	uint32_t tid = proc__live_thread(search->pid);

	search->error = inspect__numbers_in(proc__path(search->pid, "fd").text, &fds);
	vector__for_each (&fds, fd) {
		int error = add_claims(search, tid, *fd);

		if (error && search->error != -ENOMEM)
			search->error = error;
	}
}

static void discard_search(void *data)
{
	vector__free(&((struct process_search *)data)->claims);
}

static struct visit *visit_of(struct descriptors *descriptors, uint32_t pid)
{
	struct visit *visit = idmap__get(&descriptors->searched, pid);

	return visit ? visit : idmap__put_new(&descriptors->searched, pid, sizeof(*visit));
}

int descriptors__search(struct descriptors *descriptors, uint32_t pid)
{
	static const struct errand_kind kind = { run_search, discard_search, MEMORY_PATIENCE_NS };
	CLEANUP(discard_search) struct process_search search = { .pid = pid, .error = -ETIMEDOUT };
	struct visit *visit = visit_of(descriptors, pid);

	if (!visit || visit->has_descriptors)
		return visit ? 0 : -ENOMEM;
	visit->has_descriptors = true;
	errand__run(&kind, pid, &search, sizeof(search));
	if (search.error == -ENOMEM)
		return -ENOMEM;
	if (search.error && search.error != -ENOENT && search.error != -ESRCH)
		descriptors->unreadable++;
	vector__for_each (&search.claims, claim)
		if (vector__append(&descriptors->claims, *claim))
			return -ENOMEM;
	return 0;
}

int descriptors__search_relatives(struct descriptors *descriptors, uint32_t pid)
{
	AUTO_VECTOR struct u32_vector pending = { 0 };
	struct task_status status;
	int error = vector__append(&pending, pid);

	if (!error && inspect__status(pid, &status) && status.parent)
		error = vector__append(&pending, status.parent);
	while (pending.count && !error) {
		uint32_t next = *vector__pop(&pending);
		struct visit *visit = visit_of(descriptors, next);

		if (!visit)
			return -ENOMEM;
		if (visit->has_descendants)
			continue;
		visit->has_descendants = true;
		error = descriptors__search(descriptors, next);
		if (inspect__children(next, &pending) == -ENOMEM)
			error = -ENOMEM;
	}
	return error;
}

int descriptors__search_everywhere(struct descriptors *descriptors)
{
	AUTO_VECTOR struct u32_vector pids = { 0 };
	int error = inspect__numbers_in("/proc", &pids) == -ENOMEM ? -ENOMEM : 0;

	for (size_t i = 0; i < pids.count && !error; i++)
		error = descriptors__search(descriptors, pids.items[i]);
	return error;
}

void descriptors__free(struct descriptors *descriptors)
{
	vector__free(&descriptors->claims);
	idmap__clear(&descriptors->searched, free);
}

static void run_description(void *data)
{
	struct description *description = data;
	AUTO_FCLOSE FILE *info =
		fopen(path_of(description->tid, "fdinfo", description->fd).text, "re");
	char line[64];
	const char *position =
		info && fgets(line, sizeof(line), info) ? value_of(line, POSITION_FIELD) : NULL;

	if (!position || !identify(description->tid, description->fd, &description->facts))
		return;
	description->facts.position = strtoull(position, NULL, 10);
	description->is_known = true;
}

bool descriptors__describe(uint32_t tid, uint64_t fd, struct file_facts *facts)
{
	static const struct errand_kind kind = { run_description, NULL, MEMORY_PATIENCE_NS };
	struct description description = { .tid = tid, .fd = (uint32_t)fd };

	if (fd <= INT_MAX)
		errand__run(&kind, tid, &description, sizeof(description));
	*facts = description.facts;
	return description.is_known;
}

uint64_t descriptors__pipe_device(void)
{
	struct stat status;
	uint64_t device;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return 0;
	device = fstat(ends[0], &status) ? 0 : status.st_dev;
	close(ends[0]);
	close(ends[1]);
	return device;
}
