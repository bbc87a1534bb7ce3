/* Knows Python's interpreter among native frames, and says so if its frames cannot be read. */
#pragma once

#include "live/stacks/address_spaces.h"

enum interpreter_role {
	ROLE_NONE,
	ROLE_PLUMBING,	/* any other code of a file that is only the interpreter */
	ROLE_NAMELESS,	/* the same, with no symbol */
	ROLE_EVALUATOR, /* the loop that runs bytecode */
};

/* A zeroed struct is ready. */
struct interpreters {
	struct idmap by_path;
};

enum interpreter_role interpreters__role_at(const struct code_place *place);

/*
 * Notes a stack with an evaluator in `module`, and the version whose frames it has, or 0. Returns
 * whether those can be trusted.
 */
bool interpreters__note(struct interpreters *interpreters, const struct module *module,
			uint32_t version);

/* Warns of those that never gave a frame, if it has not yet. */
void interpreters__finish(struct interpreters *interpreters);
