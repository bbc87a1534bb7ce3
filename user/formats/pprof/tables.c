#include "formats/pprof/tables.h"

#include <zlib.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/util.h"
#include "model/frame.h"

void pprof_tables__write(struct pprof_tables *tables, const Pprof__Profile *part)
{
	size_t size = pprof__profile__get_packed_size(part);
	uint8_t *bytes = buffer__reserve(&tables->packed, size);

	if (tables->error)
		return;
	if (!bytes)
		tables->error = log__out_of_memory();
	else if (!gzwrite(tables->file, bytes, (unsigned int)pprof__profile__pack(part, bytes)))
		tables->error = log__errno("cannot write %s", tables->name);
}

/* Returns whether the id is new, and so needs its entry. */
static bool find_id(struct pprof_tables *tables, struct idmap *ids, uint64_t key, uint64_t *id)
{
	*id = (uintptr_t)idmap__get(ids, key);
	if (*id)
		return false;
	*id = ids->count + 1;
	if (idmap__put(ids, key, (void *)(uintptr_t)*id) && !tables->error)
		tables->error = log__out_of_memory();
	return true;
}

int64_t pprof_tables__string(struct pprof_tables *tables, const char *text)
{
	Pprof__Profile part = PPROF__PROFILE__INIT;
	uint64_t id;

	if (find_id(tables, &tables->strings, hash__bytes(text, strlen(text)), &id)) {
		part.n_strings = 1;
		part.strings = (char **)&text;
		pprof_tables__write(tables, &part);
	}
	return (int64_t)id - 1;
}

static uint64_t need_mapping(struct pprof_tables *tables, const struct stack_frame *frame)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT, *mappings = &mapping;
	Pprof__Profile part = PPROF__PROFILE__INIT;

	if (find_id(tables, &tables->mappings,
		    (uint64_t)frame->module->id * MAX_NAMES + frame->build_id->id, &mapping.id)) {
		mapping.file = pprof_tables__string(tables, frame->module->text);
		mapping.build_id = pprof_tables__string(tables, frame->build_id->text);
		/* Or pprof would open the file, to name addresses that a trace does not have. */
		mapping.has_functions = mapping.has_files = true;
		mapping.has_lines = mapping.has_inlined_frames = true;
		part.n_mappings = 1;
		part.mappings = &mappings;
		pprof_tables__write(tables, &part);
	}
	return mapping.id;
}

static uint64_t need_function(struct pprof_tables *tables, const struct stack_frame *frame)
{
	Pprof__Function function = PPROF__FUNCTION__INIT, *functions = &function;
	Pprof__Profile part = PPROF__PROFILE__INIT;

	if (find_id(tables, &tables->functions, frame__function_key(frame), &function.id)) {
		function.name = pprof_tables__string(tables, frame__title(frame)->text);
		function.file = pprof_tables__string(tables, frame->file ? frame->file->text : "");
		part.n_functions = 1;
		part.functions = &functions;
		pprof_tables__write(tables, &part);
	}
	return function.id;
}

/* Of a frame, and those that follow it because they are inlined into it. */
static uint64_t need_location(struct pprof_tables *tables, const struct stack_frame *frames,
			      size_t count)
{
	Pprof__Location location = PPROF__LOCATION__INIT, *locations = &location;
	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__Line lines[count], *line_list[count];

	if (!find_id(tables, &tables->locations, hash__bytes(frames, count * sizeof(*frames)),
		     &location.id))
		return location.id;
	for (size_t i = 0; i < count; i++) {
		pprof__line__init(&lines[i]);
		lines[i].function = need_function(tables, &frames[i]);
		lines[i].line = frames[i].line;
		line_list[count - 1 - i] = &lines[i];
	}
	location.mapping = need_mapping(tables, frames);
	location.n_lines = count;
	location.lines = line_list;
	part.n_locations = 1;
	part.locations = &locations;
	pprof_tables__write(tables, &part);
	return location.id;
}

/* From the outside in, since pprof takes the first mapping for the program's. */
size_t pprof_tables__stack(struct pprof_tables *tables, const struct sample *sample,
			   uint64_t locations[MAX_STACK_DEPTH])
{
	size_t count = 0, left;

	for (uint32_t i = 0; i < sample->depth; i++)
		count += !i || !sample->frames[i].is_inlined;
	left = count;
	for (uint32_t first = 0, end; first < sample->depth; first = end) {
		end = first + 1;
		while (end < sample->depth && sample->frames[end].is_inlined)
			end++;
		locations[--left] = need_location(tables, &sample->frames[first], end - first);
	}
	return count;
}

int pprof_tables__open(struct pprof_tables *tables, int fd, const char *name)
{
	int own_fd = dup(fd);

	tables->name = name;
	tables->file = gzdopen(own_fd, "w");
	if (!tables->file) {
		close_fd(&own_fd);
		return log__errno("cannot write %s", name);
	}
	pprof_tables__string(tables, "");
	return tables->error;
}

int pprof_tables__finish(struct pprof_tables *tables)
{
	if (!tables->error && gzflush(tables->file, Z_FINISH) != Z_OK)
		return log__errno("cannot write %s", tables->name);
	return tables->error;
}

void pprof_tables__close(struct pprof_tables *tables)
{
	if (tables->file)
		gzclose(tables->file);
	buffer__free(&tables->packed);
	idmap__clear(&tables->strings, NULL);
	idmap__clear(&tables->mappings, NULL);
	idmap__clear(&tables->functions, NULL);
	idmap__clear(&tables->locations, NULL);
}
