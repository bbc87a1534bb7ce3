#include "timeline/input.h"

const char *const app_clock_names[APP_CLOCKS] = { "unknown", "boottime", "monotonic", "realtime",
						  "start" };
