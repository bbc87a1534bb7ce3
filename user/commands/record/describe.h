#pragma once

#include "commands/record/record_options.h"

/* Writes the options in force, defaults included, as a command line for the trace's header. */
void describe_options(const struct record_options *options, uint64_t ring_bytes, char *text,
		      size_t size);
