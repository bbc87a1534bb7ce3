/* Chrome's trace-event JSON. */
#pragma once

#include "app/trace.h"
#include "import/json_records.h"

/* `unit_ns` is the length of one of its units of time. */
void chrome__event(struct app_trace *trace, const struct json_record *record, int64_t unit_ns);

/* The object around the events. */
void chrome__envelope(struct app_trace *trace, const struct json_record *record);
