/* Messages for the user, on standard error. Any thread may call these. */
#pragma once

#include <errno.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void log__set_verbose(bool verbose);
bool log__is_verbose(void);

PRINTF_LIKE(1) void log__print(const char *format, ...);
PRINTF_LIKE(1) void log__warn(const char *format, ...);
PRINTF_LIKE(1) void log__debug(const char *format, ...);

/*
 * Between these, warnings wait, and those that differ only in a leading %s and in their numbers
 * become one line. It is for reading many inputs: a recording's warnings are needed at once.
 */
void log__hold_warnings(void);
void log__release_warnings(void);

/* These print and give -error, so that a failure is reported and returned in one line. */
#define log__fail(error, ...) (log__print(__VA_ARGS__), -(error))
#define log__out_of_memory() log__fail(ENOMEM, "out of memory")

/* Appends errno's description, and returns -errno. */
PRINTF_LIKE(1) int log__errno(const char *format, ...);

/* A line that stays at the bottom of the terminal until it is replaced. NULL removes it. */
void log__status(const char *line);
