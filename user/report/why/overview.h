/* The critical paths that a report opens with. */
#pragma once

#include "analysis/report.h"
#include "base/json_writer.h"

/* COMMAND's chain, and a line for each of up to `rows` phases. */
void why_overview__print(FILE *out, const struct report *report, size_t rows);

/* The list `paths` of an open object. */
void why_overview__write(struct json *json, const struct report *report);
