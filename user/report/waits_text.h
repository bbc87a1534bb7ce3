/* Waits, stuck threads and deadlocks, for a terminal. */
#pragma once

#include "analysis/report.h"

/* What goes before a resource's name in a sentence, as "the mutex ". */
const char *waits_text__introduction(const struct resource *resource, enum wait_kind wait);

/* As "the mutex accounts" or "room in pipe:[81]". `wait` may be WAIT_OTHER if it is not known. */
void waits_text__resource(FILE *out, const struct resource *resource, enum wait_kind wait);

void waits_text__deadlocks(FILE *out, const struct report *report);

/* Gives 0, or an error that it has printed. */
int waits_text__tables(const struct report *report, size_t rows);
