#include "analysis/split.h"

const char *const part_names[PARTS] = { "running", "runnable", "input", "output",
					"lock",	   "child",    "sleep", "other" };
