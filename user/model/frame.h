/* What a stack's frames mean to a reader: which one is the user's own code, and what to call it. */
#pragma once

#include "model/event.h"

/*
 * Of a stack's frames, the innermost of the highest standing is the one to name. Any script comes
 * before native code, since an interpreter may be linked into any executable.
 */
enum frame_standing {
	STANDING_SCHEDULER, /* which every block and every wake-up passes through */
	STANDING_KERNEL,
	STANDING_SYSTEM, /* libc, a compiled language's runtime, a JIT's stubs */
	STANDING_ENGINE, /* an interpreter, a virtual machine, a pool of threads */
	STANDING_NATIVE,
	STANDING_SCRIPT_RUNTIME, /* the standard library of Python, Java or Node */
	STANDING_SCRIPT_PACKAGE, /* installed from elsewhere */
	STANDING_SCRIPT,
	STANDING_FORK, /* where a forked worker starts: the frames outside it are its parent's */
};

enum frame_standing frame__standing(const struct stack_frame *frame);

static inline bool standing__is_users(enum frame_standing standing)
{
	return standing == STANDING_NATIVE || standing == STANDING_SCRIPT;
}

/* One with no name is called by its module, in brackets. */
static inline bool frame__is_named(const struct stack_frame *frame)
{
	return frame->function->text[0] != '[';
}

/* What tables and sentences call its function, so that two classes' methods can be told apart. */
static inline const struct name *frame__title(const struct stack_frame *frame)
{
	return frame->qualified ? frame->qualified : frame->function;
}

/* The index of the frame to name, given the standing of each. `depth` is not 0. */
uint32_t standings__choose(const uint8_t *standings, uint32_t depth);
uint32_t frames__choose(const struct stack_frame *frames, uint32_t depth);

/* Equal for the frames of one function, whatever their lines. It holds for one table of names. */
uint64_t frame__function_key(const struct stack_frame *frame);

struct frame_text {
	char text[2 * MAX_NAME_LENGTH + 16];
};

/* "index.c:88", or without a file "libz.so.1". A line of 0 is left out. */
struct frame_text frame__place(const struct stack_frame *frame);

/* "rebuild_index (index.c:88)". With no file it is the bare name. */
struct frame_text frame__describe(const struct stack_frame *frame);

/* In a flame graph: as described for Python, and otherwise the bare name. */
struct frame_text frame__label(const struct stack_frame *frame);

/* Its function's name, in at most `capacity` bytes. */
struct frame_text frame__short_name(const struct name *function, size_t capacity);

extern const char *const language_names[FRAME_LANGUAGES];
