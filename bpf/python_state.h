/* Where a walk of a thread's Python frames has got to. python_walk.h takes the steps. */
#pragma once

#include "python_layouts.h"
#include "stack_records.h"

#define THREAD_KEY_WORDS 64

/* Any offset of a layout is in range. */
union python_copy {
	__u8 bytes[256 + sizeof(__u64)];
	__u64 words[THREAD_KEY_WORDS];
};

/* A stack holds many a function more than once, and each read of its memory is dear. */
#define MET_CODES 32
struct met_code {
	__u64 address, key, copies;
	__s32 first_traceable;
};

/* Frames lie close together, so one read of their page serves many. */
#define WINDOW_SIZE STACK_PAGE
struct python_window {
	__u64 start, size; /* a frame that crosses the end makes it longer */
	__u8 bytes[WINDOW_SIZE + sizeof(union python_copy)];
};

struct python_walk {
	__u64 thread_pointer, sp;
	__u64 seed; /* differs from process to process */
	__u64 frame, c_frame, code_type;
	__u32 layout_number, depth;
	__u32 is_whole; /* the frames so far reach the outermost */
	__u64 last_file, last_file_mark;
	struct met_code met[MET_CODES]; /* in this walk, during which none can go */
	struct python_layout layout;
	union python_copy keys, state, code_copy, head_copy;
	/* A walk goes to and fro between Python's stack and C's. */
	__u64 last_window;
	struct python_window windows[2];
	struct python_frame frames[MAX_PYTHON_FRAMES];
};
