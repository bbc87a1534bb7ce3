/* The keys of waits, stuck threads and deadlocks. */
#pragma once

#include "analysis/report.h"
#include "base/json_writer.h"

void waits_json__credits(struct json *json, const struct report *report, const char *key,
			 const struct credits *credits);
void waits_json__waits(struct json *json, const struct report *report, size_t limit);

/* The keys of one thread, inside an object that the caller has begun. */
void waits_json__stuck_thread(struct json *json, const struct report *report,
			      const struct stuck_thread *thread);
void waits_json__stuck(struct json *json, const struct report *report, size_t limit);
void waits_json__deadlocks(struct json *json, const struct report *report);
