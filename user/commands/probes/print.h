/* One file's part of the listing. */
#pragma once

#include "base/json_writer.h"
#include "commands/probes/rows.h"

void rows__print_text(const struct rows *rows, const char *path);

/* As an item of an array. */
void rows__write_json(const struct rows *rows, const char *path, struct json *json);
