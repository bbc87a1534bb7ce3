/*
 * A gzipped pprof file, and its strings, mappings, functions and locations. Protobuf joins messages
 * that follow each other, so each entry is written as a profile of its own when it is first needed.
 */
#pragma once

#include "base/buffer.h"
#include "base/idmap.h"
#include "model/event.h"
#include "pprof.pb-c.h"

struct pprof_tables {
	const char *name;
	struct gzFile_s *file;
	struct buffer packed;
	struct idmap strings, mappings, functions, locations; /* ids, by a hash */
	int error; /* the first, which has been printed */
};

/* `tables` starts zeroed, and must be closed either way. */
int pprof_tables__open(struct pprof_tables *tables, int fd, const char *name);
int pprof_tables__finish(struct pprof_tables *tables);
void pprof_tables__close(struct pprof_tables *tables);

/* These leave any failure in `tables`. */
void pprof_tables__write(struct pprof_tables *tables, const Pprof__Profile *part);
int64_t pprof_tables__string(struct pprof_tables *tables, const char *text);

/* Gives a sample's locations, innermost first, and returns their count. */
size_t pprof_tables__stack(struct pprof_tables *tables, const struct sample *sample,
			   uint64_t locations[MAX_STACK_DEPTH]);
