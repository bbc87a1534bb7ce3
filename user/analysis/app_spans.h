/* Times the slices on an app's own tracks as spans. */
#pragma once

#include "analysis/host_analysis.h"

void app_spans__add_track(struct host_analysis *analysis, const struct app_track *track);
void app_spans__add_event(struct host_analysis *analysis, const struct app_event *app);

/* Ends those that are still open. */
void app_spans__finish(struct host_analysis *analysis);
