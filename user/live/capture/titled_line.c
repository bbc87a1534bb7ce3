/*
 * The environment lies right after the arguments. Once a title has replaced the arguments' last
 * NUL, /proc/PID/cmdline reads on to the next NUL. If the title has none
 * of its own, that takes in a variable.
 */
#include "live/capture/titled_line.h"

#include <string.h>

#include "base/io.h"
#include "base/proc.h"
#include "base/util.h"

/* In /proc/PID/stat, counted from 1. The name in parentheses is the second. */
#define NAME_FIELD 2
#define ARG_START_FIELD 48
#define STAT_SIZE 2048
/* More than any title that is read. */
#define CHECKED_ENVIRONMENT_BYTES 8192

static size_t read_entry(uint32_t pid, const char *entry, char *bytes, size_t capacity)
{
	ssize_t got = io__read_file(proc__path(pid, entry).text, bytes, capacity);

	return (size_t)MAX(got, 0);
}

/* The room that exec gave the arguments. 0 if weft may not know. */
static size_t room_for_arguments(uint32_t pid)
{
	char stat[STAT_SIZE], *field;
	uint64_t start, end;

	read_entry(pid, "stat", stat, sizeof(stat));
	field = strrchr(stat, ')');
	for (int number = NAME_FIELD; field && number < ARG_START_FIELD; number++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;
	start = strtoull(field, &field, 10);
	end = strtoull(field, NULL, 10);
	return end - MIN(start, end);
}

/* A program that takes the environment's room for its title fills the rest of it with NULs. */
static bool has_cleared_environment(uint32_t pid)
{
	char bytes[CHECKED_ENVIRONMENT_BYTES];
	size_t size = read_entry(pid, "environ", bytes, sizeof(bytes));
	size_t padding = strlen(bytes) + 1;

	for (size_t at = padding; at < size; at++)
		if (bytes[at])
			return false;
	return padding < size;
}

size_t titled_line__read(uint32_t pid, char *bytes, size_t capacity)
{
	size_t size = read_entry(pid, "cmdline", bytes, capacity), room;

	/* With a NUL before the last byte, the kernel has kept to the arguments. */
	if (!size || strlen(bytes) + 1 < size)
		return size;
	room = room_for_arguments(pid);
	if (size <= room)
		return size;
	/* The first read may have come before the clearing. */
	return room && has_cleared_environment(pid) ? read_entry(pid, "cmdline", bytes, capacity)
						    : room;
}
