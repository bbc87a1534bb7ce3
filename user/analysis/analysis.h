/*
 * The sink that makes a report from events in time order, in memory that grows with the live
 * tasks, not with the trace.
 */
#pragma once

#include "analysis/report.h"
#include "model/state.h"

struct analyser;

/*
 * The report takes over `names`. The caller keeps `state` until the analysis ends, and has it take
 * each event first. With `only_phase`, time counts only while such a phase is open.
 */
struct analyser *analyser__create(const struct trace_header *headers, struct state *state,
				  struct names *names, const char *only_phase);

/* Before the first event. Only a page has a use for them; see enum stack_choice. */
void analyser__keep_stack_choices(struct analyser *analyser);

struct sink analyser__sink(struct analyser *analyser);

/* Frees the analyser and gives its report, even on failure. The caller destroys the report. */
int analyser__finish(struct analyser *analyser, struct report **report);
