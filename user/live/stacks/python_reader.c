#include "live/stacks/python_reader.h"

#include <string.h>

#include "base/util.h"
#include "python_state.h"

#define CACHED_PAGES 32

struct cached_page {
	uint64_t number; /* plus one */
	bool is_present;
	uint8_t bytes[STACK_PAGE];
};

struct reader {
	struct target_memory memory;
	struct buffer *codes;
	struct python_walk walk;
	struct record_code code;
	struct cached_page pages[CACHED_PAGES];
};

static struct reader *reader_of(__u64 handle)
{
	return (struct reader *)(uintptr_t)handle;
}

static struct python_walk *walk_of(__u64 handle)
{
	return &reader_of(handle)->walk;
}

static struct record_code *code_of(__u64 handle)
{
	return &reader_of(handle)->code;
}

/* A walk makes many small reads, and each read of a process costs several syscalls. */
static const uint8_t *page_at(struct reader *reader, uint64_t number)
{
	struct cached_page *page = &reader->pages[number % CACHED_PAGES];

	if (page->number != number + 1) {
		page->number = number + 1;
		page->is_present =
			number && reader->memory.read(reader->memory.tid, number * STACK_PAGE,
						      page->bytes, STACK_PAGE);
	}
	return page->is_present ? page->bytes : NULL;
}

static bool read_target(__u64 handle, void *to, __u64 size, __u64 address)
{
	for (size_t done = 0, step; done < size; done += step) {
		const uint8_t *page = page_at(reader_of(handle), (address + done) / STACK_PAGE);
		size_t offset = (address + done) % STACK_PAGE;

		if (!page)
			return false;
		step = MIN(size - done, STACK_PAGE - offset);
		memcpy((uint8_t *)to + done, page + offset, step);
	}
	return true;
}

static bool is_code_known(__u64 handle, __u64 key)
{
	const struct python_walk *walk = walk_of(handle);

	for (uint32_t i = 0; i < walk->depth; i++)
		if (walk->frames[i].code == key)
			return true;
	return false;
}

static void send_code(__u64 handle)
{
	struct reader *reader = reader_of(handle);

	buffer__append(reader->codes, &reader->code, python_reader__code_size(&reader->code));
}

static __u64 bounded(__u64 size, __u64 limit)
{
	return size > limit ? 0 : size;
}

#define PYTHON_STEP static
#include "python_walk.h"

static struct reader *create_reader(struct target_memory memory)
{
	struct reader *reader = malloc(sizeof(*reader));

	if (!reader)
		return NULL;
	/* The pages and the line table are most of it, and need no clearing. */
	memset(reader, 0, offsetof(struct reader, code.table));
	for (size_t i = 0; i < CACHED_PAGES; i++)
		reader->pages[i].number = 0;
	reader->memory = memory;
	return reader;
}

void python_reader__walk(struct target_memory memory, struct record_stack *stack,
			 struct buffer *codes)
{
	AUTO_FREE struct reader *reader = create_reader(memory);
	struct python_walk *walk;

	stack->user_size -= stack->user_size % sizeof(uint64_t);
	stack->python_depth = 0;
	if (!reader)
		return;
	reader->codes = codes;
	walk = &reader->walk;
	walk->thread_pointer = stack->thread_pointer;
	walk->sp = stack->sp;
	walk->seed = stack->seed;
	python_walk_frames((uintptr_t)reader);
	stack->python_depth = walk->depth;
	stack->python_version = walk->layout.version;
	if (walk->depth && !walk->is_whole)
		stack->head.flags |= STACK_PYTHON_IS_CUT;
	memcpy(stack->user + stack->user_size, walk->frames, walk->depth * sizeof(walk->frames[0]));
}

bool python_reader__describe_again(struct target_memory memory, struct record_code *code)
{
	AUTO_FREE struct reader *reader = create_reader(memory);
	uintptr_t handle = (uintptr_t)reader;

	if (!reader || code->head.small >= PYTHON_LAYOUTS)
		return false;
	reader->walk.layout_number = code->head.small;
	reader->walk.layout = python_layouts[code->head.small];
	reader->walk.code_type = type_of(handle, &reader->walk, code->address);
	if (!python_key_of(handle, code->address) || identity_of(&reader->walk) != code->identity)
		return false;
	python_describe(handle, code->key, code->address);
	memcpy(code, &reader->code, CODE_HEAD_SIZE + reader->code.table_size);
	return true;
}
