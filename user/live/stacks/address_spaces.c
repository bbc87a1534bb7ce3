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

static size_t count_of(const struct address_space *space)
{
	return BUFFER_COUNT(&space->mappings, struct mapped_code);
}

static struct mapped_code *mappings_of(const struct address_space *space)
{
	return BUFFER_ITEMS(&space->mappings, struct mapped_code);
}

static void free_space(void *pointer)
{
	struct address_space *space = pointer;

	for (size_t i = 0; space && i < count_of(space); i++)
		module__release(mappings_of(space)[i].module);
	if (space) {
		buffer__free(&space->mappings);
		jit_map__free(&space->jit);
	}
	free(space);
}

/* The index of the first mapping that ends after the address. */
static size_t first_after(const struct address_space *space, uint64_t address)
{
	size_t low = 0, high = count_of(space);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (mappings_of(space)[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapped_code *address_space__find(const struct address_space *space, uint64_t address)
{
	size_t i = space ? first_after(space, address) : 0;

	return space && i < count_of(space) && mappings_of(space)[i].start <= address
		       ? &mappings_of(space)[i]
		       : NULL;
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
	if (count_of(space) >= MAX_MAPPINGS || !buffer__reserve(&space->mappings, sizeof(pieces))) {
		left_out__add(OMITTED_MAPPINGS, 1);
		return;
	}
	all = mappings_of(space);
	for (last = first = first_after(space, mapping->start);
	     last < count_of(space) && all[last].start < end;)
		last++;
	/* What sticks out on either side stays, as when a page in the middle of a library is
	 * patched. */
	if (first < last && all[first].start < mapping->start)
		pieces[count++] = (struct mapped_code){ all[first].start, mapping->start,
							all[first].file_offset,
							module__share(all[first].module) };
	pieces[count++] = (struct mapped_code){ mapping->start, end, mapping->file_offset,
						modules__get(&spaces->modules, pid, mapping) };
	if (first < last && all[last - 1].end > end)
		pieces[count++] =
			(struct mapped_code){ end, all[last - 1].end,
					      all[last - 1].file_offset + end - all[last - 1].start,
					      module__share(all[last - 1].module) };
	for (size_t i = first; i < last; i++)
		module__release(all[i].module);
	memmove(&all[first + count], &all[last], (count_of(space) - last) * sizeof(*all));
	memcpy(&all[first], pieces, count * sizeof(*all));
	space->mappings.size = (count_of(space) + count - (last - first)) * sizeof(*all);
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
	else if (buffer__append(&space->mappings, parent->mappings.data, parent->mappings.size) ==
		 0)
		for (size_t i = 0; i < count_of(space); i++)
			module__share(mappings_of(space)[i].module);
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

struct binary *address_space__binary_at(struct address_spaces *spaces,
					const struct address_space *space, uint64_t address,
					uint64_t *in_binary)
{
	const struct mapped_code *code = address_space__find(space, address);
	struct binary *binary =
		code && code->module ? modules__use(&spaces->modules, code->module) : NULL;

	return binary && binary__address_of(binary, address - code->start + code->file_offset,
					    in_binary)
		       ? binary
		       : NULL;
}
