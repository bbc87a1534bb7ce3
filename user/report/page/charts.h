/* The node's readings over time, as a page draws them. */
#pragma once

#include "analysis/report.h"
#include "base/json_writer.h"

/* The keys `timeline_ns`, `step_ns` and `charts`. A value is null where nothing was read. */
void page_charts__write(struct json *json, const struct report *report);
