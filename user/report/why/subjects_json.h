/* The list `subjects`, each with its path. */
#pragma once

#include "analysis/path/explanation.h"
#include "base/json_writer.h"

/* With `for_page`, only the longest few, and no more segments than could be seen. */
void why_subjects__write(struct json *json, const struct explanation *explanation, bool for_page);
