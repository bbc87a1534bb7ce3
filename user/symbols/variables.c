#include "symbols/variables.h"

#include <inttypes.h>
#include <limits.h>

#include "base/errand.h"
#include "base/hash.h"
#include "symbols/demangle.h"

#define KEPT_PROCESSES 64
#define KEPT_FILES 32
/* A library that is loaded later is found once the list is this old. */
#define MAPS_LIFE_NS NS_PER_S
/* Further than this from any code, an address is taken to be on a heap or a stack. */
#define MAX_IMAGE_BYTES (4 * GIB)

struct known_process {
	uint32_t pid;
	uint64_t code_start, read_at;
	bool runs_java;
	VECTOR(struct code_mapping) files; /* the first mapping of each one's code, by address */
	struct arena paths;
};

struct known_file {
	uint64_t identity, last_used;
	uint64_t code_page, end; /* in its own addresses; both 0 if it cannot be read */
	bool has_variables;
	struct symbol_table variables;
};

struct variables {
	struct known_process processes[KEPT_PROCESSES];
	struct known_file files[KEPT_FILES];
	uint64_t clock;
};

struct variables *variables__create(void)
{
	return calloc(1, sizeof(struct variables));
}

void variables__destroy(struct variables *variables)
{
	if (!variables)
		return;
	for (size_t i = 0; i < KEPT_PROCESSES; i++) {
		vector__free(&variables->processes[i].files);
		arena__free(&variables->processes[i].paths);
	}
	for (size_t i = 0; i < KEPT_FILES; i++)
		symbol_table__free(&variables->files[i].variables);
	free(variables);
}

static uint64_t page_of(uint64_t address)
{
	return address & ~((uint64_t)getpagesize() - 1);
}

static int add_mapping(void *context, const struct code_mapping *mapping)
{
	struct known_process *process = context;
	struct code_mapping kept = *mapping;

	if (!mapping->inode ||
	    (process->files.count && vector__last(&process->files)->inode == mapping->inode))
		return 0;
	process->runs_java |= strcmp(basename(mapping->path), "libjvm.so") == 0;
	kept.path = arena__strdup(&process->paths, mapping->path);
	return kept.path ? vector__append(&process->files, kept) : -ENOMEM;
}

static const struct code_mapping *file_below(const struct known_process *process, uint64_t address)
{
	const struct code_mapping *found = NULL;

	vector__for_each (&process->files, file)
		if (file->start <= address)
			found = file;
	return found;
}

/* By now the pid may be that of another program, whose mappings would give wrong names. */
static int read_process(struct known_process *process, const struct variable_query *query)
{
	const struct code_mapping *executable;
	int error;

	if (process->pid != query->pid || process->code_start != query->executable.start)
		process->runs_java = false;
	process->pid = query->pid;
	process->code_start = query->executable.start;
	process->files.count = 0;
	arena__reset(&process->paths);
	error = process_maps__visit(query->pid, add_mapping, process);
	executable = file_below(process, process->code_start);
	if (error || !executable || executable->start != page_of(process->code_start))
		process->files.count = 0;
	process->read_at = clock__now(CLOCK_MONOTONIC);
	return error;
}

struct reading {
	uint32_t pid;
	struct code_mapping mapping;
	char path[PATH_MAX];
	uint64_t distance; /* of the address from the mapping's first page */
	struct known_file file;
};

/* The symbols are read only if the address is in the file's image, which most are not. */
static void read_file(void *data)
{
	struct reading *reading = data;
	struct known_file *file = &reading->file;
	struct binary *binary = NULL;

	reading->mapping.path = reading->path;
	if (process_maps__open(reading->pid, &reading->mapping, &binary))
		return;
	for (size_t i = binary->segments.count; i--;) {
		const GElf_Phdr *segment = &binary->segments.items[i];

		if (segment->p_flags & PF_X)
			file->code_page = page_of(segment->p_vaddr);
		file->end = MAX(file->end, segment->p_vaddr + segment->p_memsz);
	}
	file->has_variables = file->code_page + reading->distance < file->end;
	if (file->has_variables) {
		elf_symbols__add_variables(binary->elf, ".symtab", &file->variables);
		elf_symbols__add_variables(binary->elf, ".dynsym", &file->variables);
		symbol_table__sort(&file->variables);
	}
	binary__close(binary);
}

static void discard_reading(void *data)
{
	symbol_table__free(&((struct reading *)data)->file.variables);
}

static struct known_file *place_of(struct variables *variables, uint64_t identity)
{
	struct known_file *oldest = variables->files;

	for (struct known_file *file = oldest; file < variables->files + KEPT_FILES; file++) {
		if (file->identity == identity)
			return file;
		if (file->last_used < oldest->last_used)
			oldest = file;
	}
	return oldest;
}

/*
 * A program that is built again often gets its old path and inode. So a file is known only for
 * the process and the place where it was mapped.
 */
static const struct known_file *need_file(struct variables *variables, uint32_t pid,
					  const struct code_mapping *mapping, uint64_t distance)
{
	static const struct errand_kind kind = { read_file, discard_reading, FILE_PATIENCE_NS };
	uint64_t facts[] = { mapping->inode, page_of(mapping->start), pid };
	uint64_t identity = hash__mix(hash__words(facts, ARRAY_SIZE(facts)), mapping->path);
	struct known_file *file = place_of(variables, identity);

	if (file->identity != identity ||
	    (!file->has_variables && file->code_page + distance < file->end)) {
		struct reading reading = { .pid = pid, .mapping = *mapping, .distance = distance };

		snprintf(reading.path, sizeof(reading.path), "%s", mapping->path);
		if (errand__run(&kind, mapping->inode, &reading, sizeof(reading)) != ERRAND_DONE)
			return NULL;
		symbol_table__free(&file->variables);
		*file = reading.file;
		file->identity = identity;
	}
	file->last_used = ++variables->clock;
	return file;
}

static void name_address(const struct known_file *file, uint64_t address, char *name)
{
	const struct symbol *symbol = symbol_table__find(&file->variables, address);
	AUTO_FREE char *plain = symbol ? demangle(symbol->name, false) : NULL;

	if (symbol && address == symbol->address)
		snprintf(name, VARIABLE_NAME_SIZE, "%s", plain ? plain : symbol->name);
	else if (symbol)
		snprintf(name, VARIABLE_NAME_SIZE, "%.200s+0x%" PRIx64,
			 plain ? plain : symbol->name, address - symbol->address);
}

struct variable_answer variables__find(struct variables *variables,
				       const struct variable_query *query)
{
	struct known_process *process = &variables->processes[query->pid % KEPT_PROCESSES];
	struct variable_answer answer = { 0 };
	const struct code_mapping *mapping;
	const struct known_file *file;
	uint64_t distance;

	if (process->pid != query->pid || process->code_start != query->executable.start ||
	    clock__now(CLOCK_MONOTONIC) - process->read_at > MAPS_LIFE_NS)
		answer.got_stuck = read_process(process, query) == -ETIMEDOUT;
	answer.runs_java =
		process->runs_java || strcmp(basename(query->executable.path), "java") == 0;
	mapping = process->files.count ? file_below(process, query->address) : &query->executable;
	distance = mapping ? query->address - page_of(mapping->start) : MAX_IMAGE_BYTES;
	if (distance >= MAX_IMAGE_BYTES)
		return answer;
	file = need_file(variables, query->pid, mapping, distance);
	if (file)
		name_address(file, file->code_page + distance, answer.name);
	else
		answer.got_stuck = true;
	return answer;
}
