/*
 * An interpreter's memory. The first bytes choose a layout, and the rest damage a process that is
 * built to it: each record is a place and a byte to put there.
 */
#include <string.h>

#include "fuzz.h"
#include "live/stacks/python_lines.h"
#include "live/stacks/python_reader.h"
#include "live/stacks/user_frames.h"
#include "python_layouts.h"

#define BASE 0x100000
#define OBJECT_SIZE 256
#define THREAD_POINTER (BASE + STACK_PAGE)
#define FIRST_KEY_VALUE (THREAD_POINTER + 792)

enum object {
	STATE,
	C_FRAME,
	FRAME,
	CALLER,
	CODE,
	CODE_TYPE,
	FRAME_TYPE,
	TEXT,
	TABLE,
	OBJECTS,
};

static uint8_t memory[2 * STACK_PAGE];

static uint64_t at(enum object object)
{
	return BASE + (uint64_t)object * OBJECT_SIZE;
}

static void put(uint64_t address, uint64_t word)
{
	memcpy(memory + (address - BASE), &word, sizeof(word));
}

static bool read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	(void)tid;
	if (address - BASE > sizeof(memory) - size)
		return false;
	memcpy(bytes, memory + (address - BASE), size);
	return true;
}

static void build_code(const struct python_layout *layout)
{
	uint64_t growth = layout->head_growth;

	put(at(CODE) + growth + PYTHON_OBJECT_TYPE, at(CODE_TYPE));
	put(at(CODE) + layout->name, at(TEXT));
	put(at(CODE) + layout->qualified_name, at(TEXT));
	put(at(CODE) + layout->file, at(TEXT));
	put(at(CODE) + layout->lines, at(TABLE));
	put(at(CODE_TYPE) + growth + PYTHON_TYPE_BASIC_SIZE, layout->code_size);
	put(at(TEXT) + growth + PYTHON_OBJECT_LENGTH, 1);
	put(at(TEXT) + growth + PYTHON_TEXT_STATE,
	    (uint64_t)(1 | PYTHON_TEXT_IS_COMPACT | PYTHON_TEXT_IS_ASCII)
		    << layout->text_kind_shift);
	put(at(TEXT) + layout->ascii_text, 'f');
	put(at(TABLE) + growth + PYTHON_OBJECT_LENGTH, 64);
}

static void build_process(const struct python_layout *layout)
{
	memset(memory, 0, sizeof(memory));
	put(FIRST_KEY_VALUE, at(STATE));
	put(at(STATE) + layout->thread_id, THREAD_POINTER);
	put(at(STATE) + layout->c_frame, at(C_FRAME));
	put(at(layout->c_frame ? C_FRAME : STATE) + layout->frame, at(FRAME));
	put(at(FRAME) + PYTHON_OBJECT_TYPE, at(FRAME_TYPE));
	put(at(FRAME_TYPE) + PYTHON_TYPE_BASIC_SIZE, layout->frame_object_size);
	put(at(FRAME) + layout->previous, at(CALLER));
	for (enum object frame = FRAME; frame <= CALLER; frame++) {
		put(at(frame) + layout->code, at(CODE));
		put(at(frame) + layout->position, layout->owner ? at(CODE) + layout->code_size : 0);
	}
	build_code(layout);
}

/* Returns how many frames were named. */
static uint32_t name_frames(void)
{
	static struct record_stack stack;
	static struct native_stack no_native_frames;
	static struct user_frames frames;
	CLEANUP(buffer__free) struct buffer codes = { 0 };
	CLEANUP(buffer__free) struct buffer resolved = { 0 };
	struct target_memory target = { .read = read_memory };
	const struct resolved_stack *named;

	memset(&stack, 0, STACK_HEAD_SIZE);
	stack.thread_pointer = THREAD_POINTER;
	python_reader__walk(target, &stack, &codes);
	for (size_t done = 0; done < codes.size;) {
		const struct record_code *code = (const void *)(codes.data + done);

		python_codes__add(&frames.codes, 0, code);
		done += python_reader__code_size(code);
	}
	if (!resolved_stack__begin(&resolved, &(struct sample_facts){ 0 }) ||
	    !user_frames__add(&frames, &(struct frame_query){ 0 }, &stack, &no_native_frames,
			      &resolved))
		abort();
	named = (const struct resolved_stack *)resolved.data;
	return named->depth - named->is_full;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct python_layout *layout;

	if (!size)
		return 0;
	layout = &python_layouts[data[0] % PYTHON_LAYOUTS];
	build_process(layout);
#ifdef __x86_64__
	if (name_frames() != 2)
		abort();
#endif
	for (size_t i = 1; i + 2 < size; i += 3)
		memory[data[i] % OBJECTS * OBJECT_SIZE + data[i + 1]] = data[i + 2];
	name_frames();
	python_lines__find(layout->version, (struct bytes){ data, size }, 1, data[size - 1] * 4);
	return 0;
}
