#pragma once

#include "live/stacks/stack_sink.h"

struct resolved_stack {
	struct sample_facts facts;
	uint32_t depth;
	char texts[]; /* function, module and build id of each frame, innermost first, as clean
			 strings */
};
