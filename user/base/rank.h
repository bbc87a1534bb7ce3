/* The MPI or Slurm rank that a launcher has put in a process's environment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is unknown. */
struct rank {
	bool is_known;
	uint32_t number;
};

struct rank rank__own(void);

/* It waits for the process's memory. Unknown if the process has gone. */
struct rank rank__of_process(uint32_t pid);

/* Whether a process of this name starts ranks. */
bool rank__is_launcher(const char *name);
