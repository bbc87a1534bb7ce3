/* Functions, as the JSON and the pages have them. */
#pragma once

#include "analysis/functions/table.h"
#include "base/json_writer.h"

/* The keys that say which function it is, with its name under `name_key`. */
void functions_json__frame(struct json *json, const char *name_key,
			   const struct stack_frame *frame);

/*
 * The list `functions`, which is null with no table. Beyond `limit` it has only those that lead on
 * a CPU or in blocks.
 */
int functions_json__write(struct json *json, const struct function_table *table, size_t limit);
