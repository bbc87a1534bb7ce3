/* What a reader must know before the figures: what was lost, left out or damaged. */
#pragma once

#include "analysis/comparison.h"
#include "base/json_writer.h"
#include "base/log.h"

/* To an open list, or with no `json` to standard output after the label. */
PRINTF_LIKE(3) void caveats__say(struct json *json, const char *label, const char *format, ...);

/* Likewise, as warnings: what limits left out of a trace, and out of a table of functions. */
void caveats__say_omitted(struct json *json, const uint64_t omitted[OMISSION_KINDS]);
void caveats__say_of_functions(struct json *json, const struct function_table *functions);

/* A line for each, to standard output. */
void caveats__print_of_report(const struct report *report);
void caveats__print_of_comparison(const struct comparison *comparison);

/* The count of retimed events. Nothing is missing, so it follows the figures as a note. */
void caveats__print_notes(const uint64_t omitted[OMISSION_KINDS]);

/* The warnings' sentences, as the list `warnings` of an open object. */
void caveats__write_of_report(struct json *json, const struct report *report);
void caveats__write_of_comparison(struct json *json, const struct comparison *comparison);

/* The keys `retimed` and `left_out`. */
void caveats__write_omitted(struct json *json, const uint64_t omitted[OMISSION_KINDS]);
