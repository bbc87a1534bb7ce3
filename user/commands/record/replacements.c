#include "commands/record/replacements.h"

#include <errno.h>
#include <limits.h>

#include "base/errand.h"
#include "base/proc.h"
#include "base/util.h"
#include "live/left_out.h"
#include "symbols/file_version.h"

struct watched_file {
	const struct binary *binary;
	struct file_version version;
	bool was_reported;
};

struct lookup {
	struct proc_path root;
	char path[PATH_MAX];
	struct file_version found;
};

int replacements__watch(struct replacements *replacements, const struct probe_plan *plan)
{
	for (size_t i = 0; i < plan->files.count; i++) {
		const struct binary *binary = probe_plan__file(plan, i);
		struct watched_file file = { binary, .version = file_version__of(binary->fd) };

		if (vector__append(&replacements->files, file))
			return log__out_of_memory();
	}
	return 0;
}

static void look_up(void *data)
{
	struct lookup *lookup = data;
	const char *root = lookup->root.text;
	AUTO_CLOSE int fd = proc__find(root, proc__path_inside(root, lookup->path), 0);

	lookup->found = file_version__of(fd);
}

/* A path that leads nowhere starts no process, so nothing is missed. */
static bool leads_elsewhere(const struct watched_file *file, const char *path)
{
	static const struct errand_kind kind = { look_up, NULL, MEMORY_PATIENCE_NS };
	struct lookup lookup = { 0 };

	snprintf(lookup.root.text, sizeof(lookup.root.text), "%s", file->binary->root);
	snprintf(lookup.path, sizeof(lookup.path), "%s", path);
	errand__run(&kind, (uintptr_t)file, &lookup, sizeof(lookup));
	return lookup.found.inode && !file_version__same_file(&lookup.found, &file->version);
}

static bool warn_if_replaced(const struct watched_file *file)
{
	const char *paths[] = { file->binary->path, file->binary->sought };
	struct file_version now = file_version__of(file->binary->fd);

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (!paths[i] || !leads_elsewhere(file, paths[i]))
			continue;
		log__warn("%s was replaced, and the probes are on the old file; calls in processes "
			  "that load the new one are not recorded",
			  paths[i]);
		return true;
	}
	if (!now.inode || file_version__same_content(&now, &file->version))
		return false;
	log__warn("%s was replaced in place, and the probes are where the old code was; stop "
		  "recording, since calls may be missed or misnamed and the program may crash",
		  file->binary->path);
	return true;
}

void replacements__check(struct replacements *replacements)
{
	vector__for_each (&replacements->files, file) {
		if (!file->was_reported && warn_if_replaced(file)) {
			file->was_reported = true;
			left_out__add(OMITTED_REPLACED_FILES, 1);
		}
	}
}

void replacements__free(struct replacements *replacements)
{
	vector__free(&replacements->files);
}
