#include "live/probes/clones.h"

#include <string.h>

#include "base/util.h"
#include "live/probes/function_code.h"

/* Of gcc, and then of clang. They add up, as in f.part.0.constprop.0. */
static const struct suffix {
	const char *text;
	struct clone_name means;
} suffixes[] = {
	{ ".part.", { .is_part = true, .changes_signature = true } },
	{ ".constprop.", { .changes_signature = true } },
	{ ".isra.", { .changes_signature = true } },
	{ ".lto_priv.", { 0 } },
	{ ".cold", { .is_cold = true } },
	{ ".specialized.", { .changes_signature = true } },
	{ ".argprom", { .changes_signature = true } },
	{ ".argelim", { .changes_signature = true } },
	{ ".llvm.", { 0 } },
	{ ".__uniq.", { 0 } },
};

struct clone_name clones__parse(const char *symbol)
{
	struct clone_name name = { .base_length = strlen(symbol) };

	for (const struct suffix *suffix = suffixes; suffix < suffixes + ARRAY_SIZE(suffixes);
	     suffix++) {
		const char *found = strstr(symbol, suffix->text);

		if (!found)
			continue;
		name.base_length = MIN(name.base_length, (size_t)(found - symbol));
		name.is_part |= suffix->means.is_part;
		name.is_cold |= suffix->means.is_cold;
		name.changes_signature |= suffix->means.changes_signature;
	}
	return name;
}

bool clones__leads_into(struct binary *binary, const struct symbol *head, const struct symbol *part)
{
	CLEANUP(buffer__free) struct buffer code = { 0 };
	size_t length = clones__parse(part->name).base_length;
	struct clone_name name;

	if (!head->name || strncmp(head->name, part->name, length) != 0)
		return false;
	name = clones__parse(head->name);
	if (name.is_part || name.base_length != length || !function_code__read(binary, head, &code))
		return false;
	for (size_t i = 0; i < BUFFER_COUNT(&code, struct instruction); i++) {
		const struct instruction *at = &BUFFER_ITEMS(&code, struct instruction)[i];

		if (at->target == part->address || at->callee == part->address)
			return true;
	}
	return false;
}
