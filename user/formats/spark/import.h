/* Spark's event log: jobs, stages, tasks and SQL queries. A zeroed struct is ready. */
#pragma once

#include "formats/json/records.h"
#include "formats/spool/trace.h"

struct spark {
	struct idmap started; /* what has begun and not ended, by kind and id */
	struct idmap ended;   /* words of bits, by the same */
};

void spark__event(struct spark *spark, struct app_trace *trace, const struct json_record *record);

/* Adds what never ended, and frees it. */
void spark__finish(struct spark *spark, struct app_trace *trace);
