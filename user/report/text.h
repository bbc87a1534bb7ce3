#pragma once

#include "analysis/report.h"

/* To standard output, with at most `rows` in a table. */
int report_text__print(const struct report *report, size_t rows);
