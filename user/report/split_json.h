#pragma once

#include "analysis/split.h"
#include "base/json_writer.h"

/* An object of the eight parts. */
void split_json__write(struct json *json, const char *key, const struct split *time);
