/*
 * /tmp/perf-PID.map: lines of an address, a size and a label, with no times. Some runtimes append
 * to it, and others write it afresh, as a new edition. A zeroed struct is empty.
 */
#pragma once

#include "base/vector.h"
#include "live/stacks/jit/reading.h"

struct map_edition {
	uint64_t written_ns;
	struct jit_history history;
};

struct perf_map {
	VECTOR(struct map_edition) editions; /* oldest first */
	struct file_version version;	     /* at the last reading */
	uint64_t read_up_to;
	uint32_t checksum; /* of what was read, to notice that it has been rewritten */
	bool is_in_long_line;
};

/*
 * Takes what is new, and drops the editions that are no longer needed. Gives the number of bytes
 * that this took, or -errno, unprinted: -EFBIG if there is too much.
 */
int64_t perf_map__read(struct perf_map *map, const struct jit_reading *reading);

/* Between two editions, code has a name unless they disagree. */
struct jit_answer perf_map__find(const struct perf_map *map, uint64_t address, uint64_t ts);

void perf_map__free(struct perf_map *map);
