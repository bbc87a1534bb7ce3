/* A path's summary in plain lines. `headers` give the hosts' names. */
#pragma once

#include "analysis/path/summary.h"
#include "model/header.h"

#define PATH_TEXT_SIZE 512

struct path_text {
	char text[PATH_TEXT_SIZE];
};

/* As "make took 4.1 s" or "3 phases took 9.0 s in all", with no full stop. */
void path_sentences__subject(FILE *out, const struct path_summary *summary);

/* The chain that leads to the largest finding, and then the others. */
void path_sentences__chain(FILE *out, const struct path_summary *summary,
			   const struct trace_header *headers);

/* As "store 4410 running 201 ms (95%) in rebuild_index", with no line end. */
void path_sentences__finding(FILE *out, const struct path_summary *summary, size_t index,
			     const struct trace_header *headers);

/* As "rebuild_index (index.c:88)". */
void path_sentences__function(FILE *out, const struct stack_frame *frame);

/* These two hold any bytes. As "store 4410 on node1", and "store waiting for the file /a". */
struct path_text path_sentences__task(const struct path_task *task,
				      const struct trace_header *headers);
struct path_text path_sentences__item(const struct path_item *item);

static inline double percent_of(uint64_t ns, uint64_t total_ns)
{
	return total_ns ? 100.0 * (double)ns / (double)total_ns : 0;
}
