/* The numbered files of rotation and of flight dumps, of which the last few are kept. */
#pragma once

#include <stdint.h>

#include "base/output.h"

struct piece_files {
	const char *path; /* as for a single file */
	const struct account *owner;
	uint64_t keep; /* 0 for all */
	uint64_t count, removed;
	struct output output; /* the latest */
};

struct piece_files piece_files__init(const char *path, const struct account *owner, uint64_t keep);

/* Opens the next, under a temporary name. */
int piece_files__open(struct piece_files *files);

/* Gives it its name. With the first, all of an earlier run's files become `.old`. */
int piece_files__commit(struct piece_files *files);

/* Closes it, whole. Only now does it take the place of one that is too old. */
int piece_files__finish(struct piece_files *files);

/* Such as "run.0003.pftrace to run.0007.pftrace". */
void piece_files__describe(const struct piece_files *files, char *text, size_t size);
