/* The report's keys "disks", "reclaim" and "connections". */
#pragma once

#include "analysis/report.h"
#include "base/json_writer.h"

void source_json__write(struct json *json, const struct report *report, size_t limit);
