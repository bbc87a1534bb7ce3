#include "live/sources/loading.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/log.h"
#include "base/util.h"
#include "live/sources/list.h"

void source__choose(const struct source *source, struct bpf_object *object, bool is_wanted,
		    uint32_t absent_programs)
{
	for (int i = 0; i < MAX_SOURCE_PROGRAMS && source->programs[i].name; i++) {
		struct bpf_program *program =
			bpf_object__find_program_by_name(object, source->programs[i].name);

		bpf_program__set_autoload(program, is_wanted && !(absent_programs >> i & 1));
		bpf_program__set_autoattach(program, !source->programs[i].is_iterator);
	}
	for (int i = 0; is_wanted && i < MAX_SOURCE_TABLES && source->tables[i].name; i++)
		bpf_map__set_max_entries(
			bpf_object__find_map_by_name(object, source->tables[i].name),
			source->tables[i].entries);
}

/* It sends records and writes no text, so a read returns only at its end or to take a breath. */
static int run_iterator(const struct source *source, const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach_iter(program, NULL);
	AUTO_CLOSE int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	ssize_t result = -1;
	char byte;
	int error = 0;

	while (fd >= 0 && (result = read(fd, &byte, 1)) < 0 && (errno == EAGAIN || errno == EINTR))
		continue;
	if (result < 0)
		error = log__errno("--events %s: cannot list what is open already", source->name);
	bpf_link__destroy(link);
	return error;
}

int sources__run_iterators(struct bpf_object *object)
{
	int error = 0;

	for (uint32_t id = 0; id < source_count; id++) {
		for (int i = 0; i < MAX_SOURCE_PROGRAMS && !error; i++) {
			const struct source_program *described = &sources[id]->programs[i];
			const struct bpf_program *program;

			if (!described->is_iterator)
				continue;
			program = bpf_object__find_program_by_name(object, described->name);
			if (bpf_program__autoload(program))
				error = run_iterator(sources[id], program);
		}
	}
	return error;
}
