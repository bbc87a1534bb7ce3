/* Spells what a call's arguments refer to: files, paths, addresses and small structures. */
#pragma once

#include "report/print/call.h"
#include "report/print/line.h"

/* As in 3</etc/passwd>. `first_name` is NAME_FILE, NAME_FILE2 or NAME_RET_FILE. */
void pointees__write_descriptor(struct line *line, const struct printed_call *call, int64_t fd,
				enum known_name first_name);

/* Returns false, and writes nothing, unless the trace has what an argument points to. */
bool pointees__write(struct line *line, const struct printed_call *call, enum meaning meaning);

void pointees__write_signal(struct line *line, const struct printed_call *call, uint32_t signal);

/* O_CREAT and the bit of O_TMPFILE are the same on every machine that weft runs on. */
static inline bool open_flags_need_mode(uint64_t flags)
{
	const uint64_t create = 0100, temporary = 020000000;

	return flags & (create | temporary);
}
