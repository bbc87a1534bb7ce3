/* Omissions that any thread of a recording may count, until a survey puts them in the trace. */
#pragma once

#include "base/log.h"
#include "model/event.h"

void left_out__add(enum omission_kind kind, uint32_t count);

/* What has been added since it was last taken. */
uint32_t left_out__take(enum omission_kind kind);

/* Counts a read of a target that got stuck. The first few also warn, naming what was read. */
PRINTF_LIKE(1) void left_out__stuck_read(const char *format, ...);
