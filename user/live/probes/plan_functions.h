/* Plans the probes that a -f option asks for in one file. */
#pragma once

#include "live/probes/plan_request.h"

/* Counts what it matches in the request. Prints any failure. */
int plan_functions__add(struct plan_request *request);
