#pragma once

#include "analysis/report.h"

/* As they read in a sentence: "waiting for input". */
extern const char *const part_phrases[PARTS];

/* To standard output, with at most `rows` in a table. */
int report_text__print(const struct report *report, size_t rows);
