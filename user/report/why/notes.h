/* What an explanation cannot tell, and why. */
#pragma once

#include "analysis/path/explanation.h"
#include "base/json_writer.h"

/* To an open list, or with no `json` to standard output. Warnings are of what the trace lacks. */
void why_notes__warn(struct json *json, const struct explanation *explanation);
void why_notes__say(struct json *json, const struct explanation *explanation);

/* The most by which two hosts' clocks may differ, or UINT64_MAX if messages went only one way. */
uint64_t why_notes__clock_error(const struct path_survey *survey, const struct host_link *link);
