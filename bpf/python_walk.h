/*
 * Finds a thread's Python frames, with no knowledge of its process. The kernel runs this on the
 * current thread, and the collector on one that stays blocked. So it is written for the verifier:
 * a step is a function of plain numbers, and a handle stands for its state. The includer defines:
 *
 *   PYTHON_STEP                        how a step is declared
 *   walk_of(handle), code_of(handle)   the state and the room for a description, or NULL
 *   read_target(handle, to, size, at)  whether the thread's memory could be read
 *   is_code_known(handle, key)         whether a key has been described
 *   send_code(handle)                  passes the description on
 *   bounded(size, limit)               the size, or 0 if it is over the limit
 */
#pragma once

#include "mix.h"
#include "python_state.h"

#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
/* glibc's record of a thread ends at the thread pointer, and its size varies with the version. */
#define FIRST_KEYS_AT (272 - 1856)
#define MAX_THREAD_ID_LEAD 4096
#define MORE_KEY_BLOCKS 0
#else
#define FIRST_KEYS_AT 784
#define MAX_THREAD_ID_LEAD 0
#define MORE_KEY_BLOCKS 3
#endif
#define KEY_BLOCKS_AT 1296
#define MUSL_KEYS_AT 128

#define MAX_FRAMES_TRIED 3
#define MAX_EVALUATOR_DISTANCE 0x40000000
#define NOT_HASHED (~0ULL)

PYTHON_STEP int python_fill_window(__u64 handle, __u64 address, __u32 size);
PYTHON_STEP int python_try_layout(__u64 handle, __u32 number);
PYTHON_STEP int python_try_state(__u64 handle, __u64 address);
PYTHON_STEP int python_try_keys(__u64 handle, __u64 address);
PYTHON_STEP int python_copy_text(__u64 handle, __u64 address, __u32 which);
PYTHON_STEP int python_describe(__u64 handle, __u64 key, __u64 address);
PYTHON_STEP __u64 python_mark_of_text(__u64 handle, __u64 address);
PYTHON_STEP __u64 python_key_of(__u64 handle, __u64 address);
PYTHON_STEP int python_step(__u64 handle);
PYTHON_STEP int python_walk_frames(__u64 handle);

static __always_inline __u64 word_in(const union python_copy *copy, __u8 offset)
{
	return *(const __u64 *)(copy->bytes + offset);
}

static __always_inline __s32 int_in(const union python_copy *copy, __u8 offset)
{
	return *(const __s32 *)(copy->bytes + offset);
}

/* 0 if it cannot be read. */
static __always_inline __u64 word_at(__u64 handle, __u64 address)
{
	__u64 word;

	return read_target(handle, &word, sizeof(word), address) ? word : 0;
}

static __always_inline __u64 type_of(__u64 handle, const struct python_walk *walk, __u64 object)
{
	return word_at(handle, object + PYTHON_OBJECT_TYPE + walk->layout.head_growth);
}

static __always_inline __u64 basic_size(__u64 handle, const struct python_walk *walk, __u64 type)
{
	return word_at(handle, type + PYTHON_TYPE_BASIC_SIZE + walk->layout.head_growth);
}

static __always_inline int window_holds(const struct python_window *window, __u64 address,
					__u8 size)
{
	return window->start == address - address % WINDOW_SIZE &&
	       address % WINDOW_SIZE + size <= window->size;
}

/* Moves the last window to those bytes. Returns whether they could be read. */
PYTHON_STEP int python_fill_window(__u64 handle, __u64 address, __u32 size)
{
	struct python_walk *walk = walk_of(handle);
	__u64 end = address % WINDOW_SIZE + (__u8)size;
	struct python_window *window;

	if (!walk)
		return 0;
	window = &walk->windows[walk->last_window & 1];
	window->start = address - address % WINDOW_SIZE;
	window->size = end > WINDOW_SIZE ? end : WINDOW_SIZE;
	if (read_target(handle, window->bytes, bounded(window->size, sizeof(window->bytes)),
			window->start))
		return 1;
	window->size = 0;
	return 0;
}

/* A copy of the thread's memory, which outlasts one more call; or NULL. */
static __always_inline const union python_copy *view(__u64 handle, struct python_walk *walk,
						     __u64 address, __u8 size)
{
	if (address % sizeof(__u64))
		return NULL;
	if (!window_holds(&walk->windows[walk->last_window & 1], address, size) &&
	    !window_holds(&walk->windows[++walk->last_window & 1], address, size) &&
	    !python_fill_window(handle, address, size))
		return NULL;
	return (const void *)&walk->windows[walk->last_window & 1].bytes[address % WINDOW_SIZE];
}

static __always_inline __u64 word_in_view(__u64 handle, struct python_walk *walk, __u64 address)
{
	const union python_copy *copy = view(handle, walk, address, sizeof(__u64));

	return copy ? word_in(copy, 0) : 0;
}

static __always_inline __u64 code_in_frame(const struct python_walk *walk,
					   const union python_copy *frame)
{
	return word_in(frame, walk->layout.code) & ~PYTHON_CODE_TAG_BITS;
}

/* A layout fits if it leads from the state to an object whose type has the size of its code's. */
PYTHON_STEP int python_try_layout(__u64 handle, __u32 number)
{
	struct python_walk *walk = walk_of(handle);
	const struct python_layout *layout = &python_layouts[bounded(number, PYTHON_LAYOUTS - 1)];
	__u64 frame;

	if (!walk ||
	    walk->thread_pointer - word_in(&walk->state, layout->thread_id) > MAX_THREAD_ID_LEAD)
		return 0;
	walk->layout = *layout;
	walk->layout_number = number;
	walk->c_frame = word_in(&walk->state, layout->c_frame);
	frame = layout->c_frame ? word_in_view(handle, walk, walk->c_frame + layout->frame)
				: word_in(&walk->state, layout->frame);
	walk->frame = frame;
	if (layout->frame_object_size &&
	    basic_size(handle, walk, type_of(handle, walk, frame)) != layout->frame_object_size)
		return 0;
	/* The innermost frames may be the interpreter's own, which have no code. */
	for (int i = 0; i < MAX_FRAMES_TRIED; i++) {
		const union python_copy *copy = view(handle, walk, frame, layout->frame_size);

		if (!copy)
			return 0;
		walk->code_type = type_of(handle, walk, code_in_frame(walk, copy));
		if (basic_size(handle, walk, walk->code_type) == layout->code_size)
			return 1;
		frame = word_in(copy, layout->previous);
	}
	return 0;
}

PYTHON_STEP int python_try_state(__u64 handle, __u64 address)
{
	struct python_walk *walk = walk_of(handle);

	if (!walk || address % sizeof(__u64) ||
	    !read_target(handle, &walk->state, PYTHON_STATE_SIZE, address))
		return 0;
	for (__u32 number = 0; number < PYTHON_LAYOUTS; number++)
		if (python_try_layout(handle, number))
			return 1;
	return 0;
}

/* A thread's state is the value of one of its pthread keys, even while it lacks the GIL. */
PYTHON_STEP int python_try_keys(__u64 handle, __u64 address)
{
	struct python_walk *walk = walk_of(handle);

	if (!walk || !address || !read_target(handle, &walk->keys, sizeof(walk->keys), address))
		return 0;
	for (__u32 i = 0; i < THREAD_KEY_WORDS; i++)
		if (walk->keys.words[i] >= LOWEST_ADDRESS &&
		    python_try_state(handle, walk->keys.words[i]))
			return 1;
	return 0;
}

static __always_inline int find_state(__u64 handle, __u64 thread_pointer)
{
	if (!thread_pointer)
		return 0;
	if (python_try_keys(handle, thread_pointer + FIRST_KEYS_AT))
		return 1;
	for (__u64 block = 1; block < MORE_KEY_BLOCKS + 1; block++)
		if (python_try_keys(handle, word_at(handle, thread_pointer + KEY_BLOCKS_AT +
								    block * sizeof(__u64))))
			return 1;
	return MORE_KEY_BLOCKS &&
	       python_try_keys(handle, word_at(handle, thread_pointer + MUSL_KEYS_AT));
}

/* Copies a text's head. Returns its state, or 0 if its characters do not follow the head. */
static __always_inline __u32 read_text_head(__u64 handle, struct python_walk *walk, __u64 address)
{
	__u32 state;

	if (!read_target(handle, &walk->head_copy, walk->layout.ascii_text, address))
		return 0;
	state = (__u32)int_in(&walk->head_copy, PYTHON_TEXT_STATE + walk->layout.head_growth) >>
		(walk->layout.text_kind_shift & 31);
	return state & PYTHON_TEXT_IS_COMPACT ? state : 0;
}

static __always_inline __u64 text_size(const struct python_walk *walk, __u32 state)
{
	return word_in(&walk->head_copy, PYTHON_OBJECT_LENGTH + walk->layout.head_growth) *
	       (state & PYTHON_TEXT_WIDTH);
}

static __always_inline __u64 text_start(const struct python_walk *walk, __u32 state)
{
	return state & PYTHON_TEXT_IS_ASCII ? walk->layout.ascii_text : walk->layout.wide_text;
}

PYTHON_STEP int python_copy_text(__u64 handle, __u64 address, __u32 which)
{
	struct python_walk *walk = walk_of(handle);
	struct record_code *code = code_of(handle);
	struct python_text *text;
	__u64 size, kept;
	__u32 state;

	if (!walk || !code)
		return 0;
	text = &code->texts[bounded(which, CODE_TEXTS - 1)];
	text->size = 0;
	state = read_text_head(handle, walk, address);
	size = text_size(walk, state);
	kept = size < MAX_CODE_TEXT ? size : MAX_CODE_TEXT;
	address += text_start(walk, state) + (which == CODE_FILE ? size - kept : 0);
	if (!state || !read_target(handle, text->bytes, bounded(kept, MAX_CODE_TEXT), address))
		return 0;
	text->width = state & PYTHON_TEXT_WIDTH;
	text->size = (__u32)kept;
	return 1;
}

/* From 3.12 every code object has a serial number. */
static __always_inline __u64 identity_of(const struct python_walk *walk)
{
	const struct python_layout *layout = &walk->layout;
	const union python_copy *code = &walk->code_copy;
	__u64 hash = mix(word_in(code, layout->lines), word_in(code, layout->qualified_name));

	hash = mix(mix(hash, word_in(code, layout->file)), (__u32)int_in(code, layout->first_line));
	return mix(hash, layout->serial ? (__u32)int_in(code, layout->serial)
					: word_in(code, PYTHON_OBJECT_LENGTH));
}

/* Describes the code object of which the walk has a copy. */
PYTHON_STEP int python_describe(__u64 handle, __u64 key, __u64 address)
{
	struct python_walk *walk = walk_of(handle);
	struct record_code *code = code_of(handle);
	__u64 table, size;
	int parts_read;

	if (!walk || !code)
		return 0;
	parts_read =
		python_copy_text(handle, word_in(&walk->code_copy, walk->layout.file), CODE_FILE) +
		python_copy_text(handle, word_in(&walk->code_copy, walk->layout.name), CODE_NAME) +
		python_copy_text(handle, word_in(&walk->code_copy, walk->layout.qualified_name),
				 CODE_QUALIFIED_NAME);
	table = word_in(&walk->code_copy, walk->layout.lines) + walk->layout.head_growth;
	code->table_size = 0;
	if (read_target(handle, &size, sizeof(size), table + PYTHON_OBJECT_LENGTH)) {
		size = size < MAX_LINE_TABLE ? size : MAX_LINE_TABLE;
		if (read_target(handle, code->table, bounded(size, MAX_LINE_TABLE),
				table + PYTHON_BYTES_DATA)) {
			code->table_size = (__u32)size;
			parts_read++;
		}
	}
	code->head = (struct record){ .type = RECORD_CODE,
				      .flags = parts_read > CODE_TEXTS ? 0 : CODE_IS_PARTIAL,
				      .small = (__u16)walk->layout_number };
	code->key = key;
	code->address = address;
	code->identity = identity_of(walk);
	code->first_line = int_in(&walk->code_copy, walk->layout.first_line);
	return 0;
}

/* Something that tells a text from another that takes its place in memory. */
PYTHON_STEP __u64 python_mark_of_text(__u64 handle, __u64 address)
{
	struct python_walk *walk = walk_of(handle);
	__u32 state = walk ? read_text_head(handle, walk, address) : 0;
	__u64 hash, size, tail[2] = { 0 };

	if (!walk || !state)
		return 0;
	hash = word_in(&walk->head_copy, PYTHON_TEXT_HASH + walk->layout.head_growth);
	if (hash != NOT_HASHED)
		return hash;
	size = text_size(walk, state);
	read_target(handle, tail, sizeof(tail),
		    address + text_start(walk, state) + size - sizeof(tail));
	return mix(mix(size, tail[0]), tail[1]);
}

/* Copies a code object, and returns its key; or 0 if it is none. Addresses are used again. */
PYTHON_STEP __u64 python_key_of(__u64 handle, __u64 address)
{
	struct python_walk *walk = walk_of(handle);
	const union python_copy *code;
	__u64 key;

	if (!walk || !read_target(handle, &walk->code_copy, walk->layout.code_size, address))
		return 0;
	code = &walk->code_copy;
	if (word_in(code, PYTHON_OBJECT_TYPE + walk->layout.head_growth) != walk->code_type)
		return 0;
	key = mix(mix(walk->seed, address), identity_of(walk));
	if (!walk->layout.serial) {
		key = mix(key, python_mark_of_text(handle, word_in(code, walk->layout.name)));
		if (walk->last_file != word_in(code, walk->layout.file)) {
			walk->last_file = word_in(code, walk->layout.file);
			walk->last_file_mark = python_mark_of_text(handle, walk->last_file);
		}
		key = mix(key, walk->last_file_mark);
	}
	return (key & ~CODE_KEY_OF_KERNEL) | 1ULL << 63 | (walk->seed & CODE_KEY_OF_KERNEL);
}

/* Reads a code object, and describes it if need be. Its key is 0 if it is none. */
static __always_inline const struct met_code *meet_code(__u64 handle, struct python_walk *walk,
							__u64 address)
{
	struct met_code *met = &walk->met[mix(0, address) % MET_CODES];

	if (address && met->address == address)
		return met;
	met->address = address;
	met->key = python_key_of(handle, address);
	met->copies = word_in(&walk->code_copy, walk->layout.copies);
	met->first_traceable = int_in(&walk->code_copy, walk->layout.first_traceable);
	if (met->key && !is_code_known(handle, met->key)) {
		python_describe(handle, met->key, address);
		send_code(handle);
	}
	return met;
}

/* In a free-threaded build a thread may run its own copy of the bytecode. */
static __always_inline __s32 position_in(__u64 handle, const struct python_walk *walk,
					 const union python_copy *frame,
					 const struct met_code *code)
{
	const struct python_layout *layout = &walk->layout;
	__u64 start = code->address + layout->code_size;
	__u64 copy = layout->copies ? (__u32)int_in(frame, layout->bytecode_copy) : 0;

	if (layout->entry == ENTRY_EVERY_FRAME)
		return (__s32)((__u32)int_in(frame, layout->position) << (layout->version == 310));
	if (copy)
		start = word_at(handle, code->copies + (copy + 1) * sizeof(__u64));
	return (__s32)(word_in(frame, layout->position) - start);
}

/* As in a traceback, a frame counts from its first traceable instruction. */
static __always_inline int has_started(const struct python_walk *walk,
				       const union python_copy *frame, const struct met_code *code,
				       __s32 position)
{
	return !walk->layout.first_traceable ||
	       frame->bytes[walk->layout.owner] == PYTHON_OWNED_BY_GENERATOR ||
	       position >> 1 >= code->first_traceable;
}

static __always_inline __u32 place_of(const struct python_walk *walk, __u64 variable)
{
	return variable - walk->sp < MAX_EVALUATOR_DISTANCE
		       ? EVALUATOR_PLACED + (__u32)(variable - walk->sp)
		       : EVALUATOR_UNPLACED;
}

static __always_inline __u32 find_evaluator(__u64 handle, struct python_walk *walk,
					    const union python_copy *frame)
{
	__u32 place;

	if (walk->layout.entry == ENTRY_EVERY_FRAME)
		return EVALUATOR_UNPLACED;
	if (walk->layout.entry != ENTRY_BY_FLAG || !frame->bytes[PYTHON_FRAME_IS_ENTRY])
		return EVALUATOR_GOES_ON;
	place = place_of(walk, walk->c_frame);
	walk->c_frame = word_in_view(handle, walk, walk->c_frame + PYTHON_C_FRAME_PREVIOUS);
	return place;
}

/* Adds the current frame and moves to its caller. Returns whether to go on. */
PYTHON_STEP int python_step(__u64 handle)
{
	struct python_walk *walk = walk_of(handle);
	const union python_copy *copy;
	const struct met_code *code;
	struct python_frame *frame;

	if (!walk || !walk->frame || walk->depth >= MAX_PYTHON_FRAMES)
		return 0;
	copy = view(handle, walk, walk->frame, walk->layout.frame_size);
	if (!copy)
		return 0;
	frame = &walk->frames[bounded(walk->depth, MAX_PYTHON_FRAMES - 1)];
	*frame = (struct python_frame){ .evaluator = find_evaluator(handle, walk, copy) };
	if (walk->layout.entry == ENTRY_BY_SHIM &&
	    copy->bytes[walk->layout.owner] >= PYTHON_OWNED_BY_LOOP) {
		frame->evaluator = place_of(walk, walk->frame);
	} else {
		code = meet_code(handle, walk, code_in_frame(walk, copy));
		/* Only the innermost frame can be half made or half gone. */
		if (!code->key && walk->depth)
			return 0;
		frame->position = position_in(handle, walk, copy, code);
		frame->code = has_started(walk, copy, code, frame->position) ? code->key : 0;
	}
	walk->depth++;
	walk->frame = word_in(copy, walk->layout.previous);
	/* A generator has no caller for an instant, as it resumes or yields. */
	walk->is_whole = !walk->frame && frame->evaluator != EVALUATOR_GOES_ON;
	return 1;
}

/* Needs the thread pointer, sp and seed. */
PYTHON_STEP int python_walk_frames(__u64 handle)
{
	struct python_walk *walk = walk_of(handle);

	if (!walk)
		return 0;
	walk->depth = 0;
	walk->windows[0].size = walk->windows[1].size = 0;
	if (!find_state(handle, walk->thread_pointer))
		return 0;
	walk->last_file = 0;
	for (__u32 i = 0; i < MET_CODES; i++)
		walk->met[i].address = 0;
	for (__u32 i = 0; i < MAX_PYTHON_FRAMES; i++)
		if (!python_step(handle))
			break;
	return 0;
}
