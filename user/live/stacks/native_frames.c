#include "live/stacks/native_frames.h"

#include <string.h>

#include "base/util.h"
#include "model/event.h"

/* Code with no symbol is named after its file, so that it makes one box in a flame graph. */
bool native_frames__add_known(const struct known_code *code, const char *module,
			      bool withhold_paths, struct buffer *resolved)
{
	char fallback[MAX_FRAME_TEXT];
	bool stored = true;

	for (size_t i = 0; i < code->frame_count && stored; i++) {
		const struct source_frame *source = &code->frames[i];
		bool has_place = source->file && !withhold_paths;
		struct named_frame frame = {
			.function = source->function ? source->function : fallback,
			.module = withhold_paths ? basename(module) : module,
			.build_id = code->build_id,
			.file = has_place ? source->file : NULL,
			.line = has_place ? source->line : 0,
			.is_inlined = i + 1 < code->frame_count,
		};

		if (code->lacks_debug_info && code->frame_count == 1 && code->build_id[0]) {
			frame.awaits = AWAITS_DEBUG_FILE;
			frame.address = code->address;
		}
		if (!source->function)
			snprintf(fallback, sizeof(fallback), module[0] == '[' ? "%s" : "[%s]",
				 basename(module));
		stored = resolved_stack__add(resolved, &frame);
	}
	return stored;
}

bool native_frames__add(const struct frame_query *query, const struct code_place *place,
			struct buffer *resolved)
{
	static const struct source_frame nameless;
	static const struct known_code unknown = { .frame_count = 1, .frames = &nameless };
	const char *path = place->module ? place->module->path : NULL;

	if (!place->code && jit_code__holds(query->jit, path, place->address))
		return resolved_stack__add(resolved,
					   &(struct named_frame){ UNKNOWN_FRAME, UNKNOWN_FRAME,
								  .awaits = AWAITS_RUNTIME,
								  .address = place->address });
	return native_frames__add_known(place->code ? place->code : &unknown,
					path ? path : UNKNOWN_FRAME, query->withhold_paths,
					resolved);
}
