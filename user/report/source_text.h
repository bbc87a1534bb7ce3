/* The tables of disks, reclaim and connections, for a terminal. */
#pragma once

#include "analysis/report.h"

void source_text__print(const struct report *report, size_t rows);
