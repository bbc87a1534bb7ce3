/* The names that a JIT writes to /tmp/perf-PID.map. A zeroed struct is ready. */
#pragma once

#include <stdio.h>

#include "live/stacks/stack_sink.h"
#include "symbols/symbol_table.h"

struct jit_map {
	bool was_found;
	int place; /* an O_PATH descriptor, once it was found */
	long read_up_to;
	uint64_t next_look_ns;
	struct symbol_table symbols;
};

/* Reads what the file has gained when the address is unknown. `now_ns` paces that. */
const char *jit_map__find(struct jit_map *map, const struct sampled_process *process,
			  uint64_t address, uint64_t now_ns);

/* Takes the whole lines from where the last reading stopped. */
void jit_map__read(struct jit_map *map, FILE *file);

void jit_map__free(struct jit_map *map);
