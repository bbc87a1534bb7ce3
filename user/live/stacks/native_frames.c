#include "live/stacks/native_frames.h"

#include <string.h>

#include "base/util.h"
#include "model/event.h"
#include "symbols/demangle.h"

/* Code with no symbol is named after its file, so that it makes one box in a flame graph. */
bool native_frames__add(const struct frame_query *query, uint64_t address, struct buffer *resolved)
{
	struct address_space *space = query->space;
	const struct mapped_code *code = address_space__find(space, address);
	uint64_t in_binary;
	struct binary *binary = address_space__binary_at(query->spaces, space, address, &in_binary);
	const struct symbol *symbol =
		binary ? symbol_table__find(binary__symbols(binary), in_binary) : NULL;
	struct named_frame frame = { .function = symbol ? symbol->name : NULL,
				     .module = code && code->module ? code->module->path : NULL,
				     .build_id = binary ? binary->build_id : NULL };
	AUTO_FREE char *plain = frame.function ? demangle(frame.function, false) : NULL;
	char fallback[MAX_FRAME_TEXT];

	if (!binary && space) {
		frame.function =
			jit_map__find(&space->jit, &space->process, address, query->now_ns);
		if (frame.function) {
			frame.module = "[jit]";
			frame.language = LANGUAGE_JIT;
		}
	}
	if (!frame.module)
		frame.module = UNKNOWN_FRAME;
	snprintf(fallback, sizeof(fallback), frame.module[0] == '[' ? "%s" : "[%s]",
		 basename(frame.module));
	if (plain || !frame.function)
		frame.function = plain ? plain : fallback;
	if (query->withhold_paths)
		frame.module = basename(frame.module);
	return resolved_stack__add(resolved, &frame);
}
