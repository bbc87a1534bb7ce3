/* Finds and reads the files in which a process names its generated code. */
#pragma once

#include "live/stacks/jit/dump.h"
#include "live/stacks/jit/perf_map.h"
#include "live/stacks/stack_sink.h"
#include "symbols/process_maps.h"

struct jit_file {
	int place;		     /* an O_PATH descriptor, or negative */
	struct file_version version; /* at the last look */
	uint64_t looked_ns;	     /* it had nothing more by then */
	uint64_t written_ns, change_seen_ns;
	bool is_refused;
};

struct jit_files {
	struct sampled_process process;
	struct jit_style style;
	uint64_t needed_from_ns; /* no earlier time will be asked about */
	uint64_t ended_ns;	 /* or 0 while the process lives */
	int tmp;		 /* its /tmp, which this keeps from going with it; or negative */
	uint32_t owner;		 /* its user when last seen, or 0 */
	struct jit_file map_file, dump_file;
	struct perf_map map;
	struct jit_dump dump;
	uint64_t bytes_read; /* by the last look */
};

struct jit_files jit_files__init(const struct sampled_process *process);

/* These three may get stuck. The last reads what the files have gained. */
void jit_files__hold_tmp(struct jit_files *files);
void jit_files__hold_dump(struct jit_files *files, const struct code_mapping *mapping);
void jit_files__look(struct jit_files *files);

/* Whether the files that have been found need a look. It is cheap, and never waits. */
bool jit_files__glance(struct jit_files *files);

void jit_files__free(struct jit_files *files);
