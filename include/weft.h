/*
 * Marks for a weft trace, from C or C++. Copy this file into your project; there is nothing to
 * link.
 *
 * A mark needs no privilege, never blocks and leaves errno alone. It costs two syscalls, and does
 * nothing when no recording runs. Names are cut at 127 bytes.
 */
#ifndef WEFT_H
#define WEFT_H

#include <stdint.h>

#ifdef __linux__
#include <errno.h>
#include <stddef.h>
#include <sys/prctl.h>
#endif

enum weft_mark_kind {
	WEFT_BEGIN = 1,
	WEFT_END = 2,
	WEFT_INSTANT = 3,
	WEFT_COUNTER = 4,
	WEFT_SUBMIT = 5,
	WEFT_INPUT_READY = 6,
	WEFT_DONE = 7,
	WEFT_SPAN_BEGIN = 8,
	WEFT_SPAN_END = 9
};

#define WEFT_MARK_MAGIC 0x77656674UL
#define WEFT_MARK_VERSION 1

/* Every later weft reads this version's layout. */
struct weft_mark {
	uint32_t version;
	uint32_t kind;
	uint64_t id;
	double value;
	char name[128];
};

/* The thread takes the name that it already has, and weft reads the call's unused arguments. */
static inline void weft_mark(enum weft_mark_kind kind, const char *name, uint64_t id, double value)
{
#ifdef __linux__
	struct weft_mark mark = { WEFT_MARK_VERSION, (uint32_t)kind, id, value, { 0 } };
	char thread_name[16];
	int saved_errno = errno;
	size_t i;

	for (i = 0; name && name[i] && i < sizeof(mark.name) - 1; i++)
		mark.name[i] = name[i];
	if (prctl(PR_GET_NAME, thread_name, 0UL, 0UL, 0UL) == 0)
		prctl(PR_SET_NAME, thread_name, WEFT_MARK_MAGIC, &mark, 0UL);
	errno = saved_errno;
#else
	(void)kind, (void)name, (void)id, (void)value;
#endif
}

/* A phase. Its ends are matched by name and id, from any threads or processes. */
static inline void weft_begin(const char *name, uint64_t id)
{
	weft_mark(WEFT_BEGIN, name, id, 0);
}

static inline void weft_end(const char *name, uint64_t id)
{
	weft_mark(WEFT_END, name, id, 0);
}

/* A span on the calling thread. Spans nest, and the end closes the innermost of that name. */
static inline void weft_span_begin(const char *name)
{
	weft_mark(WEFT_SPAN_BEGIN, name, 0, 0);
}

static inline void weft_span_end(const char *name)
{
	weft_mark(WEFT_SPAN_END, name, 0, 0);
}

static inline void weft_instant(const char *name)
{
	weft_mark(WEFT_INSTANT, name, 0, 0);
}

static inline void weft_counter(const char *name, double value)
{
	weft_mark(WEFT_COUNTER, name, 0, value);
}

/* An operation waits for input from submit to input-ready, and produces output until done. */
static inline void weft_submit(const char *name, uint64_t id)
{
	weft_mark(WEFT_SUBMIT, name, id, 0);
}

static inline void weft_input_ready(const char *name, uint64_t id)
{
	weft_mark(WEFT_INPUT_READY, name, id, 0);
}

static inline void weft_done(const char *name, uint64_t id)
{
	weft_mark(WEFT_DONE, name, id, 0);
}

#endif
