/* jit-PID.dump: perf's binary log of when code was loaded and moved. A zeroed struct is empty. */
#pragma once

#include "live/stacks/jit/reading.h"

struct jit_dump {
	struct jit_history history;
	uint64_t next_record;	 /* its offset, or 0 until the header has been read */
	uint64_t complete_until; /* the time of the last record */
	bool has_other_clock;
	bool is_damaged; /* from its next record on */
};

/*
 * Takes the new records. Gives the number of bytes that this took, or -errno, unprinted: -EFBIG if
 * there is too much.
 */
int64_t jit_dump__read(struct jit_dump *dump, const struct jit_reading *reading);

struct jit_answer jit_dump__find(const struct jit_dump *dump, uint64_t address, uint64_t ts);
void jit_dump__free(struct jit_dump *dump);
