/* The table of where wakers were. */
#pragma once

#include "analysis/path/explanation.h"
#include "base/json_writer.h"

void why_wakers__print(const struct explanation *explanation, size_t rows);
void why_wakers__write(struct json *json, const struct explanation *explanation, size_t limit);
