/* What one pass over a trace has found, for a question about its critical path. */
#pragma once

#include "analysis/dump_reason.h"
#include "analysis/path/parallelism.h"
#include "analysis/path/question.h"
#include "analysis/path/samples.h"
#include "analysis/path/stages.h"
#include "analysis/span_args.h"
#include "model/header.h"

struct host_link {
	uint16_t from, to;
	uint64_t messages, fastest_ns; /* from a send to the read */
};

struct path_survey {
	struct graph *graph;
	struct question question;
	const struct trace_header *headers;
	uint64_t start_ns, end_ns;
	struct row_file subjects;			  /* in the order of their ends */
	struct row_file segments;			  /* room to turn a path round */
	VECTOR(const struct name *) names[SUBJECT_KINDS]; /* that the trace has */
	VECTOR(uint8_t) kinds_by_name;			  /* bits, by a name's id */
	struct stack_samples samples;
	struct parallelism parallelism;
	struct stages stages;
	struct idmap links; /* of struct host_link */
	uint64_t outside_window, unfinished_operations, unmatched_reads;
	uint64_t omitted[OMISSION_KINDS];
	uint64_t damaged_chunks;       /* for its reader to fill in */
	struct args_text slowest_args; /* of the longest span that was asked about */
	struct dump_reason dump;       /* whose thread is one of the graph's */
	uint32_t last_app_track;
	bool has_sched, has_several_ranks, has_goroutines, is_complete;
	bool lacks_command; /* so the thread that ran most stands in */
};

/* The caller keeps `headers`, and the question's pattern. NULL if out of memory. */
struct path_survey *path_survey__create(const struct question *question,
					const struct trace_header *headers);
void path_survey__destroy(struct path_survey *survey);
