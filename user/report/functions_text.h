/* Functions, as the text of a report and of `weft why` has them. */
#pragma once

#include "analysis/report.h"
#include "report/table.h"

/* Two cells: its name, and where it is. */
void functions_text__add_frame(struct table *table, const struct stack_frame *frame);

/* The hottest functions, and where threads blocked. */
int functions_text__tables(const struct function_table *functions, size_t rows);

int functions_text__by_phase(const struct report *report, size_t rows);

/* A sentence for a function that has much of the CPU time, and one for much of the blocked time. */
void functions_text__leaders(FILE *out, const struct report *report);
