#include "live/stacks/module_code.h"

#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/util.h"
#include "live/left_out.h"
#include "live/stacks/resolved_stack.h"
#include "symbols/code_lookup.h"

#define MAX_TABLE_BYTES (256 * MIB)
#define MAX_CACHE_BYTES (32 * MIB)

/* The binary goes with the errand, and is opened if there is none. */
struct lookup {
	struct binary *binary;
	int place;
	struct proc_path root, held_root;
	uint64_t file_offset;
	bool is_loaded; /* that offset */
	struct known_code code;
	struct unwind_rule rule;
	struct source_frames frames;
	char path[PATH_MAX];
};

static void open_binary(struct lookup *lookup)
{
	char target;

	if (readlink(lookup->root.text, &target, 1) < 0)
		lookup->root = lookup->held_root;
	if (lookup->place < 0)
		binary__open_vdso(&lookup->binary);
	else
		binary__open(proc__fd_path(lookup->place).text, lookup->path, lookup->root.text,
			     &lookup->binary);
	if (lookup->binary)
		binary__cfi(lookup->binary);
}

static void describe(struct lookup *lookup)
{
	lookup->code.lacks_debug_info = code_lookup__lacks_debug_info(lookup->binary);
	lookup->rule = code_lookup__rule(lookup->binary, lookup->code.address);
	code_lookup__frames(lookup->binary, lookup->code.address, MAX_FRAME_TEXT, &lookup->frames);
}

static void run_lookup(void *data)
{
	struct lookup *lookup = data;

	if (!lookup->binary)
		open_binary(lookup);
	if (!lookup->binary)
		return;
	lookup->is_loaded =
		binary__address_of(lookup->binary, lookup->file_offset, &lookup->code.address);
	if (lookup->is_loaded)
		describe(lookup);
	binary__stop_reading(lookup->binary);
}

static void discard_lookup(void *data)
{
	struct lookup *lookup = data;

	source_frames__free(&lookup->frames);
	binary__close(lookup->binary);
}

/* A file whose server is stuck is tried again once that has answered. */
static bool look_up(struct module *module, struct lookup *lookup)
{
	static const struct errand_kind kind = { run_lookup, discard_lookup, FILE_PATIENCE_NS };
	enum errand_outcome outcome;

	snprintf(lookup->path, sizeof(lookup->path), "%s", module->path);
	outcome = errand__run(&kind, (uintptr_t)module, lookup, sizeof(*lookup));
	if (outcome == ERRAND_STUCK) {
		left_out__stuck_read("the code in %s", module->path);
		module->binary = NULL;
	}
	if (outcome != ERRAND_DONE)
		return false;
	module->binary = lookup->binary;
	if (!module__is_current(module)) {
		log__warn("%s was rewritten while recording, so its earlier frames have no names",
			  module->path);
		binary__close(module->binary);
		module->binary = NULL;
	}
	module->is_unreadable = !module->binary;
	module->table_bytes = module->binary ? binary__memory(module->binary) : 0;
	return module->binary && lookup->is_loaded;
}

static NEVER_INLINE const struct known_code *read_code(struct module *module, uint64_t file_offset)
{
	struct lookup lookup = { module->binary, module->place, module->root, module->held_root,
				 .file_offset = file_offset };
	const struct known_code *kept = NULL;

	if (look_up(module, &lookup)) {
		lookup.code.build_id = module->binary->build_id;
		lookup.code.rule = &lookup.rule;
		lookup.code.frame_count = lookup.frames.count;
		lookup.code.frames = lookup.frames.frames;
		kept = code_cache__put(&module->cache, file_offset, &lookup.code);
	}
	source_frames__free(&lookup.frames);
	return kept;
}

const struct known_code *module_code__at(struct modules *modules, struct module *module,
					 uint64_t file_offset)
{
	const struct known_code *code = code_cache__get(&module->cache, file_offset);

	module->last_used = ++modules->clock;
	if (code || module->is_unreadable)
		return code;
	modules->may_have_grown = true;
	module->last_read = modules->clock;
	return read_code(module, file_offset);
}

/* Returns whether it dropped any. The last one stays, however large. */
static bool drop_oldest_tables(struct modules *modules)
{
	struct module *oldest = NULL;
	size_t bytes = 0, loaded = 0;

	for (struct module *module = modules->first; module; module = module->next) {
		if (!module->binary)
			continue;
		bytes += module->table_bytes;
		loaded++;
		if (!oldest || module->last_read < oldest->last_read)
			oldest = module;
	}
	if (!oldest || bytes <= MAX_TABLE_BYTES || loaded == 1)
		return false;
	binary__close(oldest->binary);
	oldest->binary = NULL;
	return true;
}

static bool drop_oldest_cache(struct modules *modules)
{
	struct module *oldest = NULL;
	size_t bytes = 0;

	for (struct module *module = modules->first; module; module = module->next) {
		bytes += module->cache.bytes;
		if (module->cache.bytes && (!oldest || module->last_used < oldest->last_used))
			oldest = module;
	}
	if (!oldest || bytes <= MAX_CACHE_BYTES)
		return false;
	code_cache__free(&oldest->cache);
	return true;
}

void module_code__trim(struct modules *modules)
{
	while (modules->may_have_grown)
		modules->may_have_grown = drop_oldest_tables(modules) || drop_oldest_cache(modules);
}
