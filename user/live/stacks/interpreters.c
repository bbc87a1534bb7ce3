#include "live/stacks/interpreters.h"

#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "live/left_out.h"
#include "symbols/python_version.h"

/* A stack can catch an interpreter before its first frame. */
#define MISSES_BEFORE_WARNING 50

struct interpreter {
	uint32_t version; /* as its file tells, or 0 */
	uint32_t misses;
	bool has_given_frames, was_warned_of;
	char path[];
};

struct version_reading {
	int place;
	struct proc_path root;
	char path[PATH_MAX];
	uint32_t version;
};

/* A program that embeds Python has its own functions in the same file. */
static bool is_only_interpreter(const char *path)
{
	const char *name = basename(path);

	if (text__starts_with(name, "lib"))
		name += strlen("lib");
	return text__starts_with(name, "python3") || strcmp(name, "python") == 0;
}

enum interpreter_role interpreters__role_at(const struct code_place *place)
{
	const struct known_code *known = place->code;
	const char *function = known ? known->frames[known->frame_count - 1].function : NULL;

	if (function && text__starts_with(function, "_PyEval_EvalFrameDefault"))
		return ROLE_EVALUATOR;
	if (!place->module || !is_only_interpreter(place->module->path))
		return ROLE_NONE;
	return function ? ROLE_PLUMBING : ROLE_NAMELESS;
}

static void warn_of(struct interpreter *interpreter)
{
	char version[32] = "a Python";

	if (interpreter->was_warned_of || interpreter->has_given_frames)
		return;
	interpreter->was_warned_of = true;
	if (interpreter->version)
		snprintf(version, sizeof(version), "Python %u.%u", interpreter->version / 100,
			 interpreter->version % 100);
	log__warn("%s is %s whose frames weft cannot read, so its stacks have only native frames; "
		  "weft knows 64-bit CPython 3.9 to 3.14",
		  interpreter->path, version);
}

static void read_version(void *data)
{
	struct version_reading *reading = data;
	struct binary *binary = NULL;

	if (!binary__open(proc__fd_path(reading->place).text, reading->path, reading->root.text,
			  &binary))
		reading->version = python_version__of(binary);
	binary__close(binary);
}

static uint32_t stated_version(const struct module *module)
{
	static const struct errand_kind kind = { read_version, NULL, FILE_PATIENCE_NS };
	struct version_reading reading = { .place = module->place, .root = module->root };

	snprintf(reading.path, sizeof(reading.path), "%s", module->path);
	if (errand__run(&kind, (uintptr_t)module, &reading, sizeof(reading)) == ERRAND_STUCK)
		left_out__stuck_read("the version of %s", module->path);
	return reading.version;
}

static struct interpreter *need_interpreter(struct interpreters *interpreters,
					    const struct module *module)
{
	uint64_t key = hash__mix(module->version.inode, module->path);
	struct interpreter *interpreter = idmap__get(&interpreters->by_path, key);
	size_t size = strlen(module->path) + 1;

	if (interpreter)
		return interpreter;
	interpreter = idmap__put_new(&interpreters->by_path, key, sizeof(*interpreter) + size);
	if (!interpreter)
		return NULL;
	memcpy(interpreter->path, module->path, size);
	interpreter->version = stated_version(module);
	return interpreter;
}

bool interpreters__note(struct interpreters *interpreters, const struct module *module,
			uint32_t version)
{
	struct interpreter *interpreter = need_interpreter(interpreters, module);

	if (!interpreter)
		return true;
	if (version && (!interpreter->version || interpreter->version == version)) {
		interpreter->has_given_frames = true;
		return true;
	}
	if (++interpreter->misses == MISSES_BEFORE_WARNING)
		warn_of(interpreter);
	return false;
}

static void finish_interpreter(void *interpreter)
{
	warn_of(interpreter);
	free(interpreter);
}

void interpreters__finish(struct interpreters *interpreters)
{
	idmap__clear(&interpreters->by_path, finish_interpreter);
}
