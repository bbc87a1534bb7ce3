#pragma once

#include "analysis/report.h"
#include "base/json_writer.h"
#include "report/split_json.h"

/* Enough that a page, which rounds them again, gets what the text has. */
#define PERCENT_DIGITS 9
#define REPORT_JSON_VERSION 1
#define ALL_ROWS SIZE_MAX

/* Writes the report's keys into an open object. A limit keeps the busiest rows of each list. */
int report_json__write(struct json *json, const struct report *report, size_t limit);
