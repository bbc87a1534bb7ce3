#pragma once

#include "analysis/comparison.h"

/* To standard output. A table has a limit on rows, and keeps those that matter most. */
int comparison_text__print(const struct comparison *comparison);
