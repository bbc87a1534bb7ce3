#include "live/stacks/modules.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/util.h"
#include "live/left_out.h"

#define MAX_UNUSED_MODULES 64
#define VDSO "[vdso]"

struct search {
	struct sampled_process process;
	struct code_mapping mapping;
	struct recent_roots others; /* borrowed */
	char path[PATH_MAX];
	int place, root_place;
	struct proc_path root;
};

static void free_module(struct module *module)
{
	binary__close(module->binary);
	code_cache__free(&module->cache);
	close_fd(&module->place);
	free(module);
}

bool module__is_current(const struct module *module)
{
	struct file_version now = file_version__of(module->place);

	return module->place < 0 || file_version__same_content(&now, &module->version);
}

static void drop_oldest_unused(struct modules *modules)
{
	struct module **oldest = NULL, *dropped;
	size_t unused = 0;

	for (struct module **link = &modules->first; *link; link = &(*link)->next) {
		if ((*link)->users)
			continue;
		unused++;
		if (!oldest || (*link)->last_used < (*oldest)->last_used)
			oldest = link;
	}
	if (!oldest || unused < MAX_UNUSED_MODULES)
		return;
	dropped = *oldest;
	*oldest = dropped->next;
	free_module(dropped);
}

static void search_below(struct search *search, struct proc_path root)
{
	search->root = root;
	search->place = process_maps__find_below(root.text, &search->mapping);
}

static void run_search(void *data)
{
	struct search *search = data;
	const struct sampled_process *process = &search->process;

	search->mapping.path = search->path;
	search->place = process_maps__find(process->pid, &search->mapping);
	search->root = proc__path(process->pid, "root");
	if (search->place < 0 && process->forked_from)
		search_below(search, proc__path(process->forked_from, "root"));
	for (size_t i = 0; search->place < 0 && i < search->others.count; i++)
		search_below(search, proc__fd_path(search->others.roots[i].place));
	if (search->place >= 0)
		search->root_place = open(search->root.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static void discard_search(void *data)
{
	struct search *search = data;

	close_fd(&search->place);
	close_fd(&search->root_place);
}

static void find_file(struct search *search, const char *path)
{
	static const struct errand_kind kind = { run_search, discard_search, FILE_PATIENCE_NS };
	uint64_t subject = (uint64_t)search->process.pid << 32 ^ search->mapping.inode;

	snprintf(search->path, sizeof(search->path), "%s", path);
	if (errand__run(&kind, subject, search, sizeof(*search)) == ERRAND_STUCK)
		left_out__stuck_read("a file that process %u maps", search->process.pid);
}

/* Numbers are reused, so they decide only for a file that was not found. */
static bool is_module_of(const struct module *module, const struct code_mapping *mapping,
			 const struct file_version *found)
{
	if (strcmp(module->path, mapping->path) != 0)
		return false;
	if (found->inode)
		return file_version__same_content(&module->version, found);
	return module->mapped_device == mapping->device && module->mapped_inode == mapping->inode &&
	       module__is_current(module);
}

static struct module *add_module(struct modules *modules, const char *path)
{
	struct module *module = malloc(sizeof(*module) + strlen(path) + 1);

	if (!module)
		return NULL;
	drop_oldest_unused(modules);
	*module = (struct module){ .next = modules->first, .place = -1 };
	memcpy(module->path, path, strlen(path) + 1);
	modules->first = module;
	return module;
}

struct module *modules__get(struct modules *modules, const struct sampled_process *process,
			    const struct code_mapping *mapping)
{
	CLEANUP(discard_search)
	struct search search = { *process, *mapping, modules->roots, .place = -1,
				 .root_place = -1 };
	struct module *module = modules->first;
	struct file_version found;

	if (mapping->inode && mapping->path[0] == '/')
		find_file(&search, mapping->path);
	else if (strcmp(mapping->path, VDSO) != 0)
		return NULL;
	found = file_version__of(search.place);
	while (module && !is_module_of(module, mapping, &found))
		module = module->next;
	if (!module) {
		module = add_module(modules, mapping->path);
		if (!module)
			return NULL;
		module->place = take_fd(&search.place);
		module->version = found;
		module->mapped_device = mapping->device;
		module->mapped_inode = mapping->inode;
		module->is_unreadable = module->place < 0 && strcmp(module->path, VDSO) != 0;
	}
	if (found.inode) {
		module->root = search.root;
		module->held_root = recent_roots__add(&modules->roots, take_fd(&search.root_place));
	}
	module->last_used = ++modules->clock;
	return module__share(module);
}

struct module *module__share(struct module *module)
{
	if (module)
		module->users++;
	return module;
}

void module__release(struct module *module)
{
	if (module)
		module->users--;
}

void modules__free(struct modules *modules)
{
	for (struct module *module = modules->first, *next; module; module = next) {
		next = module->next;
		free_module(module);
	}
	recent_roots__free(&modules->roots);
}
