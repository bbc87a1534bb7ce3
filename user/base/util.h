/* Small macros and scope-bound cleanup. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* For the hot paths: the rare cases stay out of line, so that the common one needs no frame. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_at_exit)
#define AUTO_CLOSE CLEANUP(close_fd)
#define AUTO_FCLOSE CLEANUP(fclose_at_exit)

#define CACHE_LINE ((size_t)64)

/* Unless it is inlined first, gcc takes a function that only prefetches to do nothing. */
static ALWAYS_INLINE void prefetch_range(const void *start, size_t size)
{
	for (size_t at = 0; at < size; at += CACHE_LINE)
		__builtin_prefetch((const char *)start + at);
	__builtin_prefetch((const char *)start + size - 1);
}

/*
 * For a buffer that is filled in order, and that another CPU has read. A store that had to wait for
 * its line would hold up all the stores after it. The line need not exist.
 */
static ALWAYS_INLINE void prefetch_for_append(const void *end)
{
	const char *ahead = (const char *)((uintptr_t)end + 8 * CACHE_LINE);

#ifdef __x86_64__
	/* The compiler would make it a prefetch for reading, unless told of a newer processor. */
	__asm__("prefetchw (%0)" : : "r"(ahead));
#else
	__builtin_prefetch(ahead, 1);
#endif
}

static inline void free_at_exit(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Hands a descriptor on, so that AUTO_CLOSE leaves it open. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void fclose_at_exit(FILE **file)
{
	if (*file)
		fclose(*file);
}
