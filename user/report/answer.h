/* The opening of the text report: what the time went to, with idle time left out. */
#pragma once

#include "analysis/report.h"

/* `busiest` is NULL if there is no thread. */
void answer__print(const struct report *report, const struct thread_row *busiest, size_t rows);

/* Two of its parts, which the page has too: the line on the run's size, and those on its sums. */
void answer__size(FILE *out, const struct report *report);
void answer__sums(FILE *out, const struct report *report, const struct thread_row *busiest);
