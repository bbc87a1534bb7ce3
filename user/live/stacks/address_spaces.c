#include "live/stacks/address_spaces.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "live/left_out.h"

#define MAX_MAPPINGS 16384

struct reading {
	struct address_spaces *spaces;
	uint32_t pid;
};

static void free_space(void *pointer)
{
	struct address_space *space = pointer;

	if (!space)
		return;
	vector__for_each (&space->mappings, code)
		module__release(code->module);
	vector__free(&space->mappings);
	jit_code__release(space->jit);
	free(space);
}

/* The index of the first mapping that ends after the address. */
static size_t first_after(const struct address_space *space, uint64_t address)
{
	size_t low = 0, high = space->mappings.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->mappings.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapped_code *address_space__find(const struct address_space *space, uint64_t address)
{
	size_t i;

	if (!space)
		return NULL;
	i = first_after(space, address);
	if (i == space->mappings.count || space->mappings.items[i].start > address)
		return NULL;
	return &space->mappings.items[i];
}

void address_spaces__map(struct address_spaces *spaces, uint32_t pid,
			 const struct code_mapping *mapping)
{
	struct address_space *space = idmap__get(&spaces->by_pid, pid);
	struct mapped_code pieces[3], *all;
	uint64_t end = mapping->start + mapping->size;
	size_t first, last, count = 0;

	if (!space || end <= mapping->start)
		return;
	if (space->mappings.count >= MAX_MAPPINGS ||
	    vector__reserve(&space->mappings, ARRAY_SIZE(pieces))) {
		left_out__add(OMITTED_MAPPINGS, 1);
		return;
	}
	jit_code__note_mapping(&space->jit, &space->process, mapping);
	all = space->mappings.items;
	first = last = first_after(space, mapping->start);
	while (last < space->mappings.count && all[last].start < end)
		last++;
	/* What sticks out on either side stays, as when one page of a library is patched. */
	if (first < last && all[first].start < mapping->start)
		pieces[count++] = (struct mapped_code){ all[first].start, mapping->start,
							all[first].file_offset,
							module__share(all[first].module) };
	pieces[count++] =
		(struct mapped_code){ mapping->start, end, mapping->file_offset,
				      modules__get(&spaces->modules, &space->process, mapping) };
	if (first < last && all[last - 1].end > end)
		pieces[count++] =
			(struct mapped_code){ end, all[last - 1].end,
					      all[last - 1].file_offset + end - all[last - 1].start,
					      module__share(all[last - 1].module) };
	for (size_t i = first; i < last; i++)
		module__release(all[i].module);
	memmove(&all[first + count], &all[last], (space->mappings.count - last) * sizeof(*all));
	memcpy(&all[first], pieces, count * sizeof(*all));
	space->mappings.count -= last - first;
	space->mappings.count += count;
}

static int add_from_proc(void *context, const struct code_mapping *mapping)
{
	const struct reading *reading = context;

	address_spaces__map(reading->spaces, reading->pid, mapping);
	return 0;
}

static void read_from_proc(struct address_spaces *spaces, uint32_t pid)
{
	if (process_maps__visit(pid, add_from_proc, &(struct reading){ spaces, pid }) == -ETIMEDOUT)
		left_out__stuck_read("what process %u maps", pid);
}

static void inherit_mappings(struct address_space *space, const struct address_space *parent)
{
	if (vector__reserve(&space->mappings, parent->mappings.count))
		return;
	vector__for_each (&parent->mappings, code) {
		space->mappings.items[space->mappings.count++] = *code;
		module__share(code->module);
	}
}

void address_spaces__add(struct address_spaces *spaces, const struct sampled_process *process)
{
	const struct address_space *parent;
	struct address_space *space;

	address_spaces__remove(spaces, process->pid);
	parent = idmap__get(&spaces->by_pid, process->forked_from);
	space = idmap__put_new(&spaces->by_pid, process->pid, sizeof(*space));
	if (!space)
		return;
	space->process = *process;
	if (!parent)
		read_from_proc(spaces, process->pid);
	else
		inherit_mappings(space, parent);
}

void address_spaces__remove(struct address_spaces *spaces, uint32_t pid)
{
	free_space(idmap__remove(&spaces->by_pid, pid));
}

void address_spaces__free(struct address_spaces *spaces)
{
	idmap__clear(&spaces->by_pid, free_space);
	modules__free(&spaces->modules);
}

struct code_place address_space__look_up(struct address_spaces *spaces,
					 const struct address_space *space, uint64_t address)
{
	const struct mapped_code *mapped = address_space__find(space, address);
	struct code_place place = { address, .is_mapped = mapped };

	if (mapped && mapped->module) {
		place.module = mapped->module;
		place.code = module_code__at(&spaces->modules, mapped->module,
					     address - mapped->start + mapped->file_offset);
	}
	return place;
}
