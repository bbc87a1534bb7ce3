#include "live/stacks/modules.h"

#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/util.h"
#include "live/left_out.h"

#define MAX_UNUSED_MODULES 64
#define MAX_SYMBOL_BYTES (256 * MIB)
#define VDSO "[vdso]"

struct search {
	uint32_t pid;
	struct code_mapping mapping;
	char path[PATH_MAX];
	int place;
	struct proc_path root;
};

struct loading {
	int place;
	char path[PATH_MAX];
	struct proc_path root;
	struct binary *binary;
};

static void free_module(struct module *module)
{
	binary__close(module->binary);
	close_fd(&module->place);
	free(module);
}

static bool is_current(const struct module *module)
{
	struct file_version now = file_version__of(module->place);

	return file_version__same_content(&now, &module->version);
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

static void run_search(void *data)
{
	struct search *search = data;

	search->mapping.path = search->path;
	search->place = process_maps__find(search->pid, &search->mapping);
	search->root = proc__path(search->pid, "root");
}

static void discard_search(void *data)
{
	close_fd(&((struct search *)data)->place);
}

static void find_file(struct search *search, const char *path)
{
	static const struct errand_kind kind = { run_search, discard_search, FILE_PATIENCE_NS };
	uint64_t subject = (uint64_t)search->pid << 32 ^ search->mapping.inode;

	snprintf(search->path, sizeof(search->path), "%s", path);
	if (errand__run(&kind, subject, search, sizeof(*search)) == ERRAND_STUCK)
		left_out__stuck_read("a file that process %u maps", search->pid);
}

/*
 * Containers have different files with one path and inode number, so those decide only for a file
 * that was not found, as when it and its process are gone.
 */
static bool is_module_of(const struct module *module, const struct code_mapping *mapping,
			 const struct file_version *found)
{
	if (strcmp(module->path, mapping->path) != 0)
		return false;
	if (found->inode)
		return file_version__same_content(&module->version, found);
	return module->version.inode == mapping->inode && (module->place < 0 || is_current(module));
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

struct module *modules__get(struct modules *modules, uint32_t pid,
			    const struct code_mapping *mapping)
{
	CLEANUP(discard_search) struct search search = { pid, *mapping, .place = -1 };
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
		module->version.inode = mapping->inode;
	}
	if (found.inode)
		module->root = search.root;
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

static void run_loading(void *data)
{
	struct loading *loading = data;

	if (binary__open(proc__fd_path(loading->place).text, loading->path, loading->root.text,
			 &loading->binary))
		return;
	binary__symbols(loading->binary);
	binary__cfi(loading->binary);
	binary__stop_reading(loading->binary);
}

static void discard_loading(void *data)
{
	binary__close(((struct loading *)data)->binary);
}

/* A file whose server is stuck is tried again once that has answered. */
static void load_file(struct module *module)
{
	static const struct errand_kind kind = { run_loading, discard_loading, FILE_PATIENCE_NS };
	struct loading loading = { .place = module->place, .root = module->root };
	enum errand_outcome outcome;

	snprintf(loading.path, sizeof(loading.path), "%s", module->path);
	outcome = errand__run(&kind, (uintptr_t)module, &loading, sizeof(loading));
	if (outcome == ERRAND_STUCK)
		left_out__stuck_read("the code in %s", module->path);
	if (outcome != ERRAND_DONE)
		return;
	if (is_current(module)) {
		module->binary = loading.binary;
	} else {
		log__warn("%s was rewritten while recording, so its earlier frames have no names",
			  module->path);
		binary__close(loading.binary);
	}
	module->is_unreadable = !module->binary;
}

struct binary *modules__use(struct modules *modules, struct module *module)
{
	module->last_used = ++modules->clock;
	if (module->binary || module->is_unreadable)
		return module->binary;
	if (module->place >= 0)
		load_file(module);
	else if (strcmp(module->path, VDSO) == 0)
		binary__open_vdso(&module->binary);
	modules->may_have_grown |= module->binary != NULL;
	return module->binary;
}

void modules__trim(struct modules *modules)
{
	while (modules->may_have_grown) {
		struct module *oldest = NULL;
		size_t bytes = 0, loaded = 0;

		for (struct module *module = modules->first; module; module = module->next) {
			if (!module->binary)
				continue;
			bytes += binary__memory(module->binary);
			loaded++;
			if (!oldest || module->last_used < oldest->last_used)
				oldest = module;
		}
		modules->may_have_grown = oldest && bytes > MAX_SYMBOL_BYTES && loaded > 1;
		if (modules->may_have_grown) {
			binary__close(oldest->binary);
			oldest->binary = NULL;
		}
	}
}

void modules__free(struct modules *modules)
{
	for (struct module *module = modules->first, *next; module; module = next) {
		next = module->next;
		free_module(module);
	}
}
