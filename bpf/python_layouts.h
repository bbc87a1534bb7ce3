/* Where each version of CPython keeps what a stack needs. Offsets are the same on both CPUs. */
#pragma once

#include "record_head.h"

/* How a frame is told to be the outermost of one call of the interpreter's loop. */
enum python_entry {
	ENTRY_EVERY_FRAME,
	ENTRY_BY_FLAG,
	ENTRY_BY_SHIM, /* a frame on the C stack follows it */
};

#define PYTHON_OWNED_BY_GENERATOR 1
#define PYTHON_OWNED_BY_LOOP 3 /* or more */

/* An offset of 0 means that there is no such field, except for a frame's code. */
struct python_layout {
	__u16 version;
	__u16 frame_object_size; /* tells 3.9 from 3.10 */
	__u8 entry;		 /* enum python_entry */
	__u8 head_growth;	 /* of every object, in a free-threaded build */
	__u8 ascii_text, wide_text, text_kind_shift;
	/* In a thread's state. With a C frame, `frame` is in that. */
	__u8 thread_id, c_frame, frame;
	/* In a frame. */
	__u8 previous, code, position, owner, bytecode_copy, frame_size;
	/* In a code object. Its type's basic size is also where its bytecode starts, from 3.11. */
	__u8 file, name, qualified_name, lines, first_line, first_traceable, serial, copies,
		code_size;
};

#define PYTHON_3_9_FIELDS                                                                          \
	.entry = ENTRY_EVERY_FRAME, .ascii_text = 48, .wide_text = 72, .text_kind_shift = 2,       \
	.thread_id = 176, .frame = 24, .previous = 24, .code = 32, .frame_size = 112, .file = 104, \
	.name = 112, .qualified_name = 112, .lines = 120, .first_line = 40, .code_size = 176

#define PYTHON_3_12_FRAME .entry = ENTRY_BY_SHIM, .previous = 8, .position = 56, .frame_size = 80

#define PYTHON_3_12_OBJECTS                                                                \
	.ascii_text = 40, .wide_text = 56, .text_kind_shift = 2, .file = 112, .name = 120, \
	.qualified_name = 128, .lines = 136, .first_line = 68, .serial = 92

#define PYTHON_FREE_THREADED_OBJECTS                                                    \
	.head_growth = 16, .ascii_text = 56, .wide_text = 72, .file = 128, .name = 136, \
	.qualified_name = 144, .lines = 152, .first_line = 84, .serial = 108

#define PYTHON_LAYOUTS 8

/* clang-format off */
static const struct python_layout python_layouts[PYTHON_LAYOUTS] = {
	{ 309, PYTHON_3_9_FIELDS, .frame_object_size = 368, .position = 104 },
	{ 310, PYTHON_3_9_FIELDS, .frame_object_size = 360, .position = 96 },
	{ 311, .entry = ENTRY_BY_FLAG, .ascii_text = 48, .wide_text = 72, .text_kind_shift = 2,
	  .thread_id = 152, .c_frame = 56, .frame = 8,
	  .previous = 48, .code = 32, .position = 56, .owner = 69, .frame_size = 72,
	  .file = 112, .name = 120, .qualified_name = 128, .lines = 136, .first_line = 72,
	  .first_traceable = 168, .code_size = 184 },
	{ 312, PYTHON_3_12_FRAME, PYTHON_3_12_OBJECTS, .thread_id = 136, .c_frame = 56,
	  .owner = 70, .first_traceable = 176, .code_size = 192 },
	{ 313, PYTHON_3_12_FRAME, PYTHON_3_12_OBJECTS, .thread_id = 152, .frame = 72,
	  .owner = 70, .first_traceable = 184, .code_size = 200 },
	{ 314, PYTHON_3_12_FRAME, PYTHON_3_12_OBJECTS, .thread_id = 152, .frame = 72,
	  .owner = 74, .first_traceable = 192, .code_size = 208 },
	{ 313, PYTHON_3_12_FRAME, PYTHON_FREE_THREADED_OBJECTS, .text_kind_shift = 2,
	  .thread_id = 152, .frame = 72, .owner = 70, .first_traceable = 200, .code_size = 216 },
	{ 314, PYTHON_3_12_FRAME, PYTHON_FREE_THREADED_OBJECTS, .text_kind_shift = 8,
	  .thread_id = 152, .frame = 72, .owner = 78, .bytecode_copy = 72,
	  .first_traceable = 208, .copies = 224, .code_size = 232 },
};
/* clang-format on */

/* These hold for every version. Add head_growth to those of objects. */
#define PYTHON_OBJECT_TYPE 8
#define PYTHON_OBJECT_LENGTH 16
#define PYTHON_TYPE_BASIC_SIZE 32
#define PYTHON_TEXT_HASH 24
#define PYTHON_TEXT_STATE 32
#define PYTHON_BYTES_DATA 32
#define PYTHON_STATE_SIZE 184
#define PYTHON_CODE_TAG_BITS 3ULL

/* A text's state, after its shift. */
#define PYTHON_TEXT_WIDTH 0x07
#define PYTHON_TEXT_IS_COMPACT 0x08
#define PYTHON_TEXT_IS_ASCII 0x10

/* Only 3.11 has these. */
#define PYTHON_FRAME_IS_ENTRY 68
#define PYTHON_C_FRAME_PREVIOUS 16
