#include "live/stacks/jit/code.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/errand.h"
#include "base/util.h"
#include "live/left_out.h"

#define JIT_MODULE "[jit]"
#define PROBE_PAGE "[uprobes]"
#define PROBE_PAGE_BYTES (4 * KIB)
#define MIN_PAUSE_NS (20 * NS_PER_MS)
/* A map that a process has long been without is seldom sought. */
#define AGE_PER_PAUSE 20
#define PAUSE_NS_PER_BYTE_READ 20
#define MAX_PAUSE_NS NS_PER_S
/* A map that has stood still for so long is taken to be whole. */
#define QUIET_NS (300 * NS_PER_MS)
/* Stacks come a little out of order. */
#define DISORDER_NS NS_PER_S

/* Runtimes that never write to executable memory map a file in memory twice. */
static const char *const memory_paths[] = {
	"",	     "//anon",	   "\\[anon*", "\\[heap]",	 "/memfd:*",
	"/dev/zero", "/dev/shm/*", "/SYSV*",   "/anon_hugepage",
};

struct visit {
	struct jit_files files;
	void (*act)(struct visit *visit);
	struct code_mapping mapping;
	char path[PATH_MAX];
};

static void run_visit(void *data)
{
	((struct visit *)data)->act(data);
}

static void discard_visit(void *data)
{
	jit_files__free(&((struct visit *)data)->files);
}

/* An errand that gets stuck keeps the files, so they are later read afresh. */
static void visit_files(struct jit_files *files, struct visit *visit)
{
	static const struct errand_kind kind = { run_visit, discard_visit, FILE_PATIENCE_NS };
	struct jit_files fresh = jit_files__init(&files->process);

	visit->files = *files;
	if (errand__run(&kind, files->process.pid, visit, sizeof(*visit)) != ERRAND_STUCK) {
		*files = visit->files;
		return;
	}
	left_out__stuck_read("the JIT map of process %u", files->process.pid);
	fresh.style = files->style;
	fresh.ended_ns = files->ended_ns;
	*files = fresh;
}

static void hold_tmp(struct visit *visit)
{
	jit_files__hold_tmp(&visit->files);
}

static void hold_dump(struct visit *visit)
{
	visit->mapping.path = visit->path;
	jit_files__hold_dump(&visit->files, &visit->mapping);
}

static void look(struct visit *visit)
{
	jit_files__look(&visit->files);
}

static bool is_memory(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(memory_paths); i++)
		if (fnmatch(memory_paths[i], path, 0) == 0)
			return true;
	return false;
}

static struct jit_code *create(const struct sampled_process *process)
{
	struct jit_code *code = malloc(sizeof(*code));

	if (!code)
		return NULL;
	*code = (struct jit_code){ jit_files__init(process), .users = 1 };
	visit_files(&code->files, &(struct visit){ .act = hold_tmp });
	return code;
}

void jit_code__note_mapping(struct jit_code **code, const struct sampled_process *process,
			    const struct code_mapping *mapping)
{
	enum jit_runtime runtime = jit_runtime__of_file(mapping->path);
	bool is_dump = fnmatch("jit-[0-9]*.dump", basename(mapping->path), 0) == 0;

	if (!*code && (runtime || is_dump || is_memory(mapping->path)))
		*code = create(process);
	if (!*code)
		return;
	if (runtime)
		(*code)->files.style.runtime = runtime;
	if (strcmp(mapping->path, PROBE_PAGE) == 0)
		(*code)->probe_page = mapping->start;
	if (is_dump) {
		struct visit visit = { .act = hold_dump, .mapping = *mapping };

		snprintf(visit.path, sizeof(visit.path), "%s", mapping->path);
		visit_files(&(*code)->files, &visit);
	}
}

bool jit_code__holds(const struct jit_code *code, const char *path, uint64_t address)
{
	return code && (!path || is_memory(path)) && address - code->probe_page >= PROBE_PAGE_BYTES;
}

struct jit_code *jit_code__share(struct jit_code *code)
{
	code->users++;
	return code;
}

void jit_code__release(struct jit_code *code)
{
	if (!code || --code->users)
		return;
	jit_files__free(&code->files);
	free(code);
}

void jit_code__look(struct jit_code *code)
{
	uint64_t now, reading_ns, age_ns;

	visit_files(&code->files, &(struct visit){ .act = look });
	now = clock__now(CLOCK_BOOTTIME);
	reading_ns = code->files.bytes_read * PAUSE_NS_PER_BYTE_READ;
	age_ns = now - MIN(now, code->files.process.start_ns);
	code->next_look_ns = now + MIN(MIN_PAUSE_NS + reading_ns, MAX_PAUSE_NS);
	code->next_search_ns = now + MIN(MIN_PAUSE_NS + age_ns / AGE_PER_PAUSE, MAX_PAUSE_NS);
}

void jit_code__follow(struct jit_code *code, uint64_t needed_from_ns)
{
	uint64_t now = clock__now(CLOCK_BOOTTIME);

	code->files.needed_from_ns = needed_from_ns - MIN(needed_from_ns, DISORDER_NS);
	if (code->files.ended_ns || now < code->next_look_ns)
		return;
	code->next_look_ns = now + MIN_PAUSE_NS;
	if (now >= code->next_search_ns || jit_files__glance(&code->files))
		jit_code__look(code);
}

bool jit_code__is_settled(const struct jit_code *code, uint64_t ts)
{
	const struct jit_files *files = &code->files;
	const struct jit_file *map = &files->map_file;

	if (files->ended_ns || ts < files->dump.complete_until)
		return true;
	/* Node writes each line before its code runs, but holds the end of a jitdump back. */
	if (files->style.runtime == RUNTIME_NODE)
		return ts < map->looked_ns && (map->place >= 0 || files->dump_file.place < 0);
	return ts + FILE_TIME_SLACK_NS < map->written_ns &&
	       map->looked_ns >= map->change_seen_ns + QUIET_NS;
}

bool jit_code__name(const struct jit_code *code, uint64_t address, uint64_t ts,
		    struct named_frame *frame)
{
	const struct jit_files *files = &code->files;
	struct jit_answer answer = { 0 };

	/* Times make a jitdump the better witness, as far as it has been written. */
	if (ts <= files->dump.complete_until)
		answer = jit_dump__find(&files->dump, address, ts);
	if (!answer.name)
		answer = perf_map__find(&files->map, address, ts);
	if (!answer.name && !answer.is_doubtful)
		answer = jit_dump__find(&files->dump, address, ts);
	if (!answer.name || !answer.name->function[0])
		return false;
	*frame = (struct named_frame){
		.function = answer.name->function,
		.module = JIT_MODULE,
		.file = answer.name->file,
		.line = answer.name->line,
		.language = answer.name->is_stub ? LANGUAGE_NATIVE : LANGUAGE_JIT,
	};
	return true;
}
