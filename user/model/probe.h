/* What is needed to turn a probe's records into slices. */
#pragma once

#include <stdbool.h>

#include "model/names.h"

#define PROBE_INFO_ARGS 6

struct probe_info {
	const struct name *name;
	bool is_usdt;
	bool reenters; /* a second entry in the same frame is the same call */
	bool uses_return_probe;
	bool is_fragment; /* split off from the function of the same name, which enters it */
	bool wants_result;
	bool result_is_32_bits, result_is_unsigned;
	uint8_t arg_count;
	const struct name *arg_names[PROBE_INFO_ARGS];
	uint8_t text_slots[PROBE_INFO_ARGS]; /* for a string, its place among the texts, from 1 */
};
