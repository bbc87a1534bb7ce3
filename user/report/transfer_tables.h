/* The report's files and peers, as text and as JSON. */
#pragma once

#include "analysis/report.h"
#include "base/json_writer.h"

void transfer_tables__print(const struct report *report, size_t rows);

/* Writes the keys "files" and "peers", unless the trace has no syscalls. */
void transfer_tables__write(struct json *json, const struct report *report, size_t limit);
