/* The sink that makes a graph from events in time order, and gathers a question's subjects. */
#pragma once

#include "analysis/path/survey.h"
#include "model/state.h"

struct path_builder;

/*
 * The caller keeps `headers`, `names` and the question's pattern for as long as the survey. `state`
 * takes each event before the sink does. NULL if out of memory.
 */
struct path_builder *path_builder__create(const struct question *question,
					  const struct trace_header *headers, struct state *state,
					  struct names *names);

/* For a report it never fails, but stops building. */
struct sink path_builder__sink(struct path_builder *builder);

/* Frees the builder. The caller destroys the survey, whose graph has any error. */
struct path_survey *path_builder__finish(struct path_builder *builder);
