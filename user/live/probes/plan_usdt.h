/* Plans the probes that a --usdt option asks for in one file. */
#pragma once

#include "live/probes/plan_request.h"

/* Counts what it matches in the request. Prints any failure. */
int plan_usdt__add(struct plan_request *request);
