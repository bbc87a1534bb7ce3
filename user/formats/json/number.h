/* Reads JSON's numbers without the rounding errors of a double. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A decimal number times `scale`, rounded to the nearest. False if it is none or too big. */
bool json_number__scale(const char *text, int64_t scale, int64_t *value);
