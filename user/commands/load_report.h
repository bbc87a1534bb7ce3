#pragma once

#include "analysis/report.h"

/* A zeroed struct asks for the whole trace, as text or JSON. */
struct report_scope {
	const char *only_phase, *only_host;
	bool is_for_page;
};

/*
 * Analyses anything that a timeline takes, or standard input for `-`. Prints any failure.
 * The caller destroys the report, which may be NULL, even after a failure.
 */
int load_report(const char *path, struct report_scope scope, struct report **report);
