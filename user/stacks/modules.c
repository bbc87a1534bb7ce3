#include "stacks/modules.h"

#include <string.h>

#include "base/util.h"

#define MAX_UNUSED_MODULES 64
#define MAX_SYMBOL_BYTES (256 * MIB)

static void free_module(struct module *module)
{
	binary__close(module->binary);
	free(module);
}

/* A file can be rewritten in place, as cp does. */
static bool is_current(const struct module *module)
{
	struct stat now;

	return !module->binary || module->binary->fd < 0 ||
	       (fstat(module->binary->fd, &now) == 0 &&
		now.st_size == module->binary->status.st_size &&
		memcmp(&now.st_mtim, &module->binary->status.st_mtim, sizeof(now.st_mtim)) == 0);
}

static void drop_oldest_unused(struct modules *modules)
{
	struct module **oldest = NULL, *dropped;
	size_t unused = 0;

	for (struct module **link = &modules->first; *link; link = &(*link)->next) {
		unused += !(*link)->users;
		if (!(*link)->users && (!oldest || (*link)->last_used < (*oldest)->last_used))
			oldest = link;
	}
	if (!oldest || unused < MAX_UNUSED_MODULES)
		return;
	dropped = *oldest;
	*oldest = dropped->next;
	free_module(dropped);
}

struct module *modules__get(struct modules *modules, uint32_t pid,
			    const struct code_mapping *mapping)
{
	bool is_vdso = strcmp(mapping->path, "[vdso]") == 0;
	struct module *module = modules->first;

	if (!is_vdso && (!mapping->inode || mapping->path[0] != '/'))
		return NULL;
	while (module && (module->inode != mapping->inode ||
			  strcmp(module->path, mapping->path) != 0 || !is_current(module)))
		module = module->next;
	if (!module) {
		drop_oldest_unused(modules);
		module = malloc(sizeof(*module) + strlen(mapping->path) + 1);
		if (!module)
			return NULL;
		*module = (struct module){ .next = modules->first, .inode = mapping->inode };
		memcpy(module->path, mapping->path, strlen(mapping->path) + 1);
		modules->first = module;
	}
	if (!module->binary && is_vdso)
		binary__open_vdso(&module->binary);
	else if (!module->binary)
		process_maps__open(pid, mapping, &module->binary);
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

struct binary *modules__use(struct modules *modules, struct module *module)
{
	module->last_used = ++modules->clock;
	modules->may_have_grown |= module->binary && !module->binary->has_symbols;
	return module->binary;
}

void modules__trim(struct modules *modules)
{
	while (modules->may_have_grown) {
		struct module *oldest = NULL;
		size_t bytes = 0, loaded = 0;

		for (struct module *module = modules->first; module; module = module->next) {
			if (!module->binary || !module->binary->has_symbols)
				continue;
			bytes += binary__memory(module->binary);
			loaded++;
			if (!oldest || module->last_used < oldest->last_used)
				oldest = module;
		}
		modules->may_have_grown = oldest && bytes > MAX_SYMBOL_BYTES && loaded > 1;
		if (modules->may_have_grown)
			binary__unload(oldest->binary);
	}
}

void modules__free(struct modules *modules)
{
	for (struct module *module = modules->first, *next; module; module = next) {
		next = module->next;
		free_module(module);
	}
}
