#include "live/stacks/naming.h"

#include "model/event.h"

struct namer namer__create(bool use_unwind_tables, bool withhold_paths)
{
	return (struct namer){ .use_unwind_tables = use_unwind_tables,
			       .withhold_paths = withhold_paths };
}

static bool add_user_frames(struct namer *namer, const struct sample_facts *facts,
			    const struct record_stack *stack)
{
	const struct address_space *space = idmap__get(&namer->spaces.by_pid, facts->pid);
	struct frame_query query = { space ? space->jit : NULL, namer->withhold_paths };
	struct native_stack native;

	unwind(&namer->spaces, space, stack, namer->use_unwind_tables, &native);
	return user_frames__add(&namer->user, &query, stack, &native, &namer->result);
}

const struct buffer *namer__resolve(struct namer *namer, const struct sample_facts *facts,
				    const struct record_stack *stack)
{
	static const struct named_frame unknown = { UNKNOWN_FRAME, .module = UNKNOWN_FRAME };
	bool stored = resolved_stack__begin(&namer->result, facts) &&
		      kernel_frames__add(&namer->kernel, stack, &namer->result) &&
		      add_user_frames(namer, facts, stack);

	if (stored && !((struct resolved_stack *)namer->result.data)->depth)
		stored = resolved_stack__add(&namer->result, &unknown);
	module_code__trim(&namer->spaces.modules);
	return stored ? &namer->result : NULL;
}

void namer__free(struct namer *namer)
{
	address_spaces__free(&namer->spaces);
	user_frames__free(&namer->user);
	kernel_frames__free(&namer->kernel);
	buffer__free(&namer->result);
}
