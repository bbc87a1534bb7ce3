#include "live/probes/bystanders.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/io.h"
#include "base/log.h"
#include "base/util.h"
#include "symbols/file_version.h"
#include "symbols/process_maps.h"

#define MAX_ANCESTORS 128

struct suspect {
	uint32_t pid;
	struct file_version probed;
};

struct identification {
	uint32_t pid;
	struct code_mapping mapping;
	char path[PATH_MAX];
	struct file_version file;
};

static uint32_t parent_of(uint32_t pid)
{
	char path[32], text[512];
	const char *field;

	/* Unlike stat, status does not wait for a process that is stuck in exec. */
	snprintf(path, sizeof(path), "/proc/%u/status", pid);
	io__read_file(path, text, sizeof(text));
	field = strstr(text, "\nPPid:");
	return field ? (uint32_t)strtoul(field + strlen("\nPPid:"), NULL, 10) : 0;
}

static bool is_ours(uint32_t pid, const struct probe_targets *targets)
{
	for (int depth = 0; pid && depth < MAX_ANCESTORS; depth++, pid = parent_of(pid)) {
		if (pid == (uint32_t)getpid())
			return true;
		for (uint32_t i = 0; i < targets->pid_count; i++)
			if (pid == targets->pids[i])
				return true;
	}
	return false;
}

static void identify(void *data)
{
	struct identification *mapped = data;
	AUTO_CLOSE int fd = -1;

	mapped->mapping.path = mapped->path;
	fd = process_maps__find(mapped->pid, &mapped->mapping);
	mapped->file = file_version__of(fd);
}

/* Another file system may have a file with the same inode number. */
static int is_probed_file(void *context, const struct code_mapping *mapping)
{
	static const struct errand_kind kind = { identify, NULL, MEMORY_PATIENCE_NS };
	const struct suspect *suspect = context;
	struct identification mapped;

	if (mapping->inode != suspect->probed.inode)
		return 0;
	mapped = (struct identification){ suspect->pid, .mapping = *mapping };
	snprintf(mapped.path, sizeof(mapped.path), "%s", mapping->path);
	errand__run(&kind, suspect->pid, &mapped, sizeof(mapped));
	return file_version__same_file(&mapped.file, &suspect->probed);
}

void probe_plan__warn_of_bystanders(const struct probe_plan *plan,
				    const struct probe_targets *targets)
{
	DIR *proc = opendir("/proc");

	for (size_t i = 0; proc && i < plan->files.count; i++) {
		struct suspect suspect = { .probed = file_version__of(
						   probe_plan__file(plan, i)->fd) };
		const struct dirent *entry;
		unsigned int count = 0;

		for (rewinddir(proc); (entry = readdir(proc));) {
			suspect.pid = (uint32_t)strtoul(entry->d_name, NULL, 10);
			if (suspect.pid &&
			    process_maps__visit(suspect.pid, is_probed_file, &suspect) == 1 &&
			    !is_ours(suspect.pid, targets))
				count++;
		}
		if (count)
			log__warn("%u other process%s map%s %s, and will pay for the probes too; "
				  "--no-inherit, or probing a private copy, spares them",
				  count, count == 1 ? "" : "es", count == 1 ? "s" : "",
				  probe_plan__file(plan, i)->path);
	}
	if (proc)
		closedir(proc);
}
