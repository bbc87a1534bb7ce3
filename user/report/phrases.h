#pragma once

#include "analysis/split.h"

/* As they read in a sentence: "waiting for input". */
extern const char *const part_phrases[PARTS];
