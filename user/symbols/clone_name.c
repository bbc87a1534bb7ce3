#include "symbols/clone_name.h"

#include <string.h>

#include "base/util.h"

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

struct clone_name clone_name__parse(const char *symbol)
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
