#include <dirent.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "base/util.h"
#include "probes/plan.h"
#include "symbols/process_maps.h"

#define MAX_ANCESTORS 128

static uint32_t parent_of(uint32_t pid)
{
	char path[32], text[512];
	const char *name_end;

	snprintf(path, sizeof(path), "/proc/%u/stat", pid);
	io__read_file(path, text, sizeof(text));
	name_end = strrchr(text, ')');
	return name_end && strlen(name_end) > 4 ? (uint32_t)strtoul(name_end + 4, NULL, 10) : 0;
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

static int is_this_file(void *binary, const struct code_mapping *mapping)
{
	return mapping->inode == ((const struct binary *)binary)->status.st_ino;
}

void probe_plan__warn_of_bystanders(const struct probe_plan *plan,
				    const struct probe_targets *targets)
{
	DIR *proc = opendir("/proc");

	for (size_t i = 0; proc && i < BUFFER_COUNT(&plan->files, struct binary *); i++) {
		const struct dirent *entry;
		unsigned int count = 0;

		for (rewinddir(proc); (entry = readdir(proc));) {
			uint32_t pid = (uint32_t)strtoul(entry->d_name, NULL, 10);

			count += pid &&
				 process_maps__visit(pid, is_this_file,
						     probe_plan__file(plan, i)) == 1 &&
				 !is_ours(pid, targets);
		}
		if (count)
			log__warn("%u other process%s map%s %s, and will pay for the probes too; "
				  "--no-inherit, or probing a "
				  "private copy, spares them",
				  count, count == 1 ? "" : "es", count == 1 ? "s" : "",
				  probe_plan__file(plan, i)->path);
	}
	if (proc)
		closedir(proc);
}
