/*
 * Interned names of slices, arguments and interrupts. Equal text is one pointer with one small
 * id, so a sink can index by it. A name lives as long as its table. One thread uses a table.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_NAMES 262144
#define MAX_NAME_LENGTH 1024

struct name {
	uint32_t id;
	const char *text;
};

/* These are in every table. */
enum known_name {
	NAME_OVERFLOW, /* stands for any name that the table has no room for */
	NAME_RET,
	NAME_ERRNO,
	NAME_FD,
	NAME_SIZE,
	NAME_PATH,
	NAME_ABI,
	NAME_BEGAN,
	NAME_UNFINISHED,
	NAME_ID,
	NAME_TID,
	NAME_WAITING_FOR_INPUT,
	NAME_PRODUCING_OUTPUT,
	NAME_NAME,
	NAME_SKIPPED,
	NAME_ARG1, /* a syscall's other arguments, as its registers held them */
	NAME_ARG2,
	NAME_ARG3,
	NAME_ARG4,
	NAME_ARG5,
	NAME_ARG6,
	NAME_FILE, /* these three say what a call's first descriptor is, */
	NAME_PEER,
	NAME_PROTOCOL,
	NAME_FILE2, /* these its second, */
	NAME_PEER2,
	NAME_PROTOCOL2,
	NAME_RET_FILE, /* and these the one that it made */
	NAME_RET_PEER,
	NAME_RET_PROTOCOL,
	NAME_RET_FD,
	NAME_RET_FD2,
	NAME_PATH2,
	NAME_FAMILY,
	NAME_ADDRESS,
	NAME_FLAGS,
	NAME_MODE,
	NAME_RESOLVE,
	NAME_EXIT_SIGNAL,
	NAME_TIME_NS,
	NAME_STATUS,
	NAME_FLIGHT_DUMP,
	NAME_REASON,
	KNOWN_NAME_COUNT,
};

extern const struct name known_names[KNOWN_NAME_COUNT];

struct names *names__create(void);
void names__destroy(struct names *names);

/* Never fails. `text` must be valid UTF-8; too long a name is cut. */
const struct name *names__intern(struct names *names, const char *text);

/* The same for any bytes, or NULL. */
const struct name *names__intern_bytes(struct names *names, const char *bytes);

/* NULL if the table does not have it. */
const struct name *names__find(const struct names *names, const char *text);

/*
 * A draft lets another thread intern names for `table` while its own thread goes on using it. A
 * name that the table lacks gets a stand-in, with an id from MAX_NAMES up. NULL if out of memory.
 */
struct names *names__create_draft(struct names *table);

/* On the table's thread: interns the stand-ins there, oldest first. Returns whether it had any. */
bool names__commit(struct names *draft);

/* After that, the table's name for one that the draft gave. */
const struct name *names__adopted(const struct names *draft, const struct name *name);

/* A syscall is listed as read, though its slices are sys_read. */
const char *name__shown(const struct name *name, bool is_syscall);
