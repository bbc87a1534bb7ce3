#include "symbols/code_lookup.h"

#include "base/util.h"
#include "symbols/frame_name.h"

/* The dynamic loader's first instructions, and musl's, have no unwind table. */
#define ENTRY_CODE_BYTES 64

static const struct function_index *functions_of(struct binary *binary)
{
	struct binary *names;

	if (binary->has_functions)
		return &binary->functions;
	names = binary__full_symbols(binary);
	if (names)
		function_index__add(&binary->functions, &names->reader, ".symtab");
	function_index__add(&binary->functions, &binary->reader, ".dynsym");
	function_index__sort(&binary->functions);
	binary->has_functions = true;
	return &binary->functions;
}

void code_lookup__frames(struct binary *binary, uint64_t address, size_t name_size,
			 struct source_frames *frames)
{
	AUTO_FREE char *symbol =
		function_index__name(functions_of(binary), &binary->reader, address);

	frames->count = 1;
	frames->frames[0] =
		(struct source_frame){ .function = symbol ? frame_name__of_symbol(symbol) : NULL };
	for (size_t i = 0; i < frames->count; i++)
		if (frames->frames[i].function)
			frame_name__shorten(frames->frames[i].function, name_size);
}

struct unwind_rule code_lookup__rule(struct binary *binary, uint64_t address)
{
	struct unwind_rule rule = { 0 };

	if (!binary__is_native(binary))
		return rule;
	rule = unwind_rule__from_table(binary__cfi(binary), address);
	if (!rule.kind && binary->header.e_entry &&
	    address - binary->header.e_entry < ENTRY_CODE_BYTES)
		rule.kind = RULE_ROOT;
	return rule;
}

bool code_lookup__lacks_debug_info(struct binary *binary)
{
	return !binary__with_section(binary, ".debug_info");
}
