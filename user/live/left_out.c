#include "live/left_out.h"

#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#define MAX_STUCK_WARNINGS 3

static atomic_uint counts[OMISSION_KINDS], stuck_reads;

void left_out__add(enum omission_kind kind, uint32_t count)
{
	counts[kind] += count;
}

uint32_t left_out__take(enum omission_kind kind)
{
	return atomic_exchange(&counts[kind], 0);
}

void left_out__stuck_read(const char *format, ...)
{
	char what[PATH_MAX];
	va_list args;

	left_out__add(OMITTED_TARGET_READS, 1);
	if (stuck_reads++ >= MAX_STUCK_WARNINGS)
		return;
	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	log__warn("%s is unknown, since reading it did not return; a page fault or a file server "
		  "may be stuck",
		  what);
}
