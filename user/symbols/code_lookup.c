#include "symbols/code_lookup.h"

#include "base/short_name.h"
#include "base/util.h"
#include "symbols/eh_frame.h"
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

static struct dwarf_source *source_of(struct binary *binary)
{
	struct binary *holder, *shared;

	if (binary->has_source)
		return binary->source;
	binary->has_source = true;
	holder = binary__is_native(binary) ? binary__with_section(binary, ".debug_info") : NULL;
	if (!holder)
		return NULL;
	shared = binary__open_shared_dwarf(holder);
	binary->source = dwarf_source__create(&holder->reader, shared ? &shared->reader : NULL);
	binary__close(shared);
	return binary->source;
}

static Dwarf_CFI *debug_frame_of(struct binary *binary)
{
	struct binary *holder =
		binary->has_debug_frame ? NULL : binary__with_section(binary, ".debug_frame");

	if (holder)
		binary->debug_frame = dwarf_image__create(&holder->reader, CONTENT_UNWIND_TABLE);
	binary->has_debug_frame = true;
	return binary->debug_frame ? dwarf_getcfi(dwarf_image__dwarf(binary->debug_frame)) : NULL;
}

/* A function keeps its symbol's name, so that it has one name with and without DWARF. */
static void add_compiled_frames(struct binary *binary, uint64_t address,
				struct source_frames *frames)
{
	AUTO_FREE char *symbol =
		function_index__name(functions_of(binary), &binary->reader, address);

	if (source_of(binary))
		dwarf_source__frames(binary->source, address, !symbol, frames);
	if (!frames->count)
		source_frames__add(frames, (struct source_frame){ 0 });
	if (symbol)
		frames->frames[frames->count - 1].function = frame_name__of_symbol(symbol);
}

void code_lookup__frames(struct binary *binary, uint64_t address, size_t name_size,
			 struct source_frames *frames)
{
	go_table__frames(binary__go_table(binary), address, frames);
	if (!frames->count)
		add_compiled_frames(binary, address, frames);
	for (size_t i = 0; i < frames->count; i++)
		if (frames->frames[i].function)
			short_name__fit(frames->frames[i].function, name_size);
}

struct unwind_rule code_lookup__rule(struct binary *binary, uint64_t address)
{
	struct unwind_rule rule = { 0 };

	if (!binary__is_native(binary))
		return rule;
	rule = go_table__rule(binary__go_table(binary), address);
	if (!rule.kind)
		rule = eh_frame__rule(&binary->reader, address);
	if (!rule.kind)
		rule = unwind_rule__from_table(binary__cfi(binary), address);
	if (!rule.kind)
		rule = unwind_rule__from_table(debug_frame_of(binary), address);
	if (!rule.kind && binary->header.e_entry &&
	    address - binary->header.e_entry < ENTRY_CODE_BYTES)
		rule.kind = RULE_ROOT;
	return rule;
}

bool code_lookup__lacks_debug_info(struct binary *binary)
{
	return !binary__go_table(binary) && !binary__with_section(binary, ".debug_info");
}
