#pragma once

#include "analysis/report.h"

/*
 * Analyses anything that a timeline takes, or standard input for `-`. Prints any failure.
 * The caller destroys the report, which may be NULL, even after a failure.
 */
int load_report(const char *path, const char *only_phase, const char *only_host,
		struct report **report);
