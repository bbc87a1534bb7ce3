#include "live/probes/clones.h"

#include <string.h>

#include "base/util.h"
#include "live/probes/function_code.h"

/* Of gcc, and then of clang. A name can have several, as in f.part.0.constprop.0. */
static const struct suffix {
	const char *text;
	struct clone_name means;
} suffixes[] = {
	{ ".part.", { .is_fragment = true, .changes_signature = true } },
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
		name.is_fragment |= suffix->means.is_fragment;
		name.is_cold |= suffix->means.is_cold;
		name.changes_signature |= suffix->means.changes_signature;
	}
	return name;
}

bool clones__leads_into(struct binary *binary, const struct symbol *head,
			const struct symbol *fragment)
{
	AUTO_VECTOR struct instruction_vector code = { 0 };
	size_t length = clones__parse(fragment->name).base_length;
	struct clone_name name;

	if (!head->name || strncmp(head->name, fragment->name, length) != 0)
		return false;
	name = clones__parse(head->name);
	if (name.is_fragment || name.base_length != length ||
	    !function_code__read(binary, head, &code))
		return false;
	vector__for_each (&code, at) {
		if (at->target == fragment->address || at->callee == fragment->address)
			return true;
	}
	return false;
}
