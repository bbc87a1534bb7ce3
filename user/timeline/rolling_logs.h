/*
 * Spark splits a log into files named events_INDEX_APP, with a suffix for any codec. Its history
 * server may replace the first ones with a shorter file that ends in .compact.
 */
#pragma once

#include "timeline/plan.h"

/* Whether the file, whose window is filled, is such a piece. */
bool rolling_logs__is_piece(const char *path, struct bytes start);

/* Whether this is the empty file beside the pieces that tells if the application has ended. */
bool rolling_logs__is_status(const char *path);

/* Notes a piece. A log's first takes a place among the plan's apps, with no trace yet. */
int rolling_logs__add(struct plan *plan, const struct input *input);

/* Reads the log that has this place. The caller destroys its trace either way. */
int rolling_logs__read(struct app_input *app);
