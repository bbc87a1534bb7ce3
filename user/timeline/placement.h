/* Decides which host an app trace is from and which clock it used, and says what was assumed. */
#pragma once

#include "timeline/plan.h"

/* Gives each app trace its host, its offset and the tasks that it is about. */
int placement__run(struct plan *plan);
