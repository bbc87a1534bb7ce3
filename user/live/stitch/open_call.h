/* What a syscall's end needs to know of its begin. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct open_call {
	bool compat, has_path, has_extra;
	uint8_t extra; /* enum call_extra */
	uint8_t address_room;
};
