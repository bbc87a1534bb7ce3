#pragma once

#include "analysis/report.h"

/* Reads a trace, or standard input for `-`, and analyses it. Prints any failure. */
int load_report(const char *path, const char *only_phase, const char *only_host,
		struct report **report);
