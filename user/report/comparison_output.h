#pragma once

#include "analysis/comparison.h"
#include "base/json_writer.h"

void comparison_output__text(const struct comparison *comparison);

/* Writes its keys into an open object. */
int comparison_output__json(struct json *json, const void *comparison);
