#include "live/probes/clones.h"

#include <string.h>

#include "base/util.h"
#include "live/probes/function_code.h"

bool clones__leads_into(struct binary *binary, const struct symbol *head,
			const struct symbol *fragment)
{
	AUTO_VECTOR struct instruction_vector code = { 0 };
	size_t length = clone_name__parse(fragment->name).base_length;
	struct clone_name name;

	if (!head->name || strncmp(head->name, fragment->name, length) != 0)
		return false;
	name = clone_name__parse(head->name);
	if (name.is_fragment || name.base_length != length ||
	    !function_code__read(binary, head, &code))
		return false;
	vector__for_each (&code, at) {
		if (at->target == fragment->address || at->callee == fragment->address)
			return true;
	}
	return false;
}
