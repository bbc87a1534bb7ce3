/* The sink that makes a report from events in time order, in memory that follows live tasks. */
#pragma once

#include "analysis/report.h"

struct analysis;

/* The report takes over `names`. With `only_phase`, time counts only while such a phase is open. */
struct analysis *analysis__create(const struct trace_header *header, struct names *names,
				  const char *only_phase);

struct sink analysis__sink(struct analysis *analysis);

/* Ends the analysis either way, and gives its report for the caller to destroy. */
int analysis__finish(struct analysis *analysis, struct report **report);
