/* Tells the programs which of each syscall's arguments name what it waits for. */
#pragma once

#include "records.h"

void call_waits__write(struct settings *settings);
