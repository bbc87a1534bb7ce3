#pragma once

#include "analysis/path/explanation.h"
#include "base/json_writer.h"

/* A json_filler for an explanation. */
int why_json__write(struct json *json, const void *explanation);

int why_json__write_page(const char *path, const struct explanation *explanation);
