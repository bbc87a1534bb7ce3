#pragma once

#include "analysis/report.h"

int report_html__write(const char *path, const struct report *report);
