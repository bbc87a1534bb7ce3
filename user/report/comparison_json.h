#pragma once

#include "analysis/comparison.h"
#include "base/json_writer.h"

/* A page that draws the JSON. It has a limit on rows, and keeps those that matter most. */
int comparison_json__write_page(const char *path, const struct comparison *comparison);

/* Writes its keys, with every row, into an open object. */
int comparison_json__write(struct json *json, const void *comparison);
