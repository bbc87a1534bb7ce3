/* What the ending of an output's name asks for, in any case. */
#pragma once

#include "formats/format.h"

const struct export_format *export__format_of(const char *path);
bool export__is_gzip_name(const char *path);

/*
 * For a file that will hold a Perfetto trace. Refuses a name that promises a picture or a profile,
 * and warns of one that promises anything else.
 */
int export__check_trace_name(const char *path);
